import {el, fill, table} from "./dom.js";
import {nameOf, shown, store} from "./store.js";

const pageSize = 50;
let type = "";

export function entities(redraw) {
  let skip = 0;
  const turn = to => { skip = Math.max(to, 0); redraw(); };
  const types = el("span.row"), range = el("span.quiet"), body = el("div.card.flush.fill", {tabIndex: 0, ariaLabel: "Entities"});
  const back = el("button", {ariaLabel: "Earlier entities", onclick: () => turn(skip - pageSize)}, "←");
  const next = el("button", {ariaLabel: "Later entities", onclick: () => turn(skip + pageSize)}, "→");
  const own = el("input", {type: "checkbox", onchange: () => turn(0)});
  const who = id => id ? nameOf(id) : "";
  return {
    nodes: [el("div.row", types, back, next, range, store.member ? el("label", own, " Only this player's") : ""), body],
    query: () => ({EntityType: type, Skip: skip, Owner: own.checked ? store.member : 0}),
    draw() {
      const {latest, before} = shown(), census = Object.entries(latest.Census ?? {}), found = latest.Entities ?? [], fields = latest.Fields ?? [];
      if (!census.some(([name]) => name === type)) type = census.toSorted((a, b) => b[1] - a[1])[0]?.[0] ?? "";
      if (types.children.length !== census.length) types.replaceChildren(...census.map(([name]) => el("button", {onclick() { type = name; turn(0); }})));
      census.forEach(([name, count], i) => Object.assign(types.children[i], {textContent: `${name} · ${count}`, ariaPressed: name === type}));
      [back.disabled, next.disabled] = [skip === 0, skip + pageSize >= latest.Matching];
      range.textContent = found.length ? `${skip + 1}–${skip + found.length} of ${latest.Matching}; changing values are blue` : "";
      const was = new Map(before?.Entities?.map(e => [e.ID, e.Values]));
      const attached = found.some(e => e.Parent);
      const rows = found.map(e => el("tr", el("td.mono", e.ID), el("td", who(e.Owner)), el("td", who(e.Controller)),
        attached ? [el("td.mono", e.Parent ?? ""), el("td.mono", e.World ?? "")] : "",
        store.member ? el("td", e.InView ? el("span.tag.good", "sent") : el("span.quiet", "hidden")) : "",
        (e.Values ?? []).map((text, i) => el((text.length > 48 ? "td.wrap.mono" : "td.number.mono") + (was.has(e.ID) && was.get(e.ID)[i] !== text ? ".first" : ""), {title: text}, /^-?\d+\.\d{4,}$/.test(text) ? (+text).toFixed(3) : text))));
      fill(body, rows.length ? table(["ID", "Owner", "Controller", ...attached ? ["Parent", "In the world"] : [], ...store.member ? ["To this client"] : [], ...fields.map(f => ">" + f)], rows) : el("p.empty", latest.Fields || !type ? "No such entities now." : "Asking the room…"));
    },
    rows: () => [["id", "owner", "controller", ...shown().latest.Fields ?? []], ...(shown().latest.Entities ?? []).map(e => [e.ID, who(e.Owner), who(e.Controller), ...e.Values ?? []])],
  };
}
