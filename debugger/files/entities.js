import {el, fill, format, table} from "./dom.js";
import {nameOf, shown, store, whyMissing} from "./store.js";

const pageSize = 50;

const who = id => id ? nameOf(id) : "";
const isGrid = type => shown().hello.Grids?.includes(type);

// columns describes what is shown before the fields: a heading, a key for the CSV, and the text.
function columns(found) {
  const identity = [["ID", "id", e => e.ID], ["Owner", "owner", e => who(e.Owner)], ["Controller", "controller", e => who(e.Controller)]];
  const attachment = [["Parent", "parent", e => e.Parent], ["In the world", "in_the_world", e => e.World]];
  const sending = [["To this client", "to_this_client", e => e.InView ? "sent" : "hidden"]];
  return [...isGrid(store.type) ? [] : identity, ...found.some(e => e.Parent) ? attachment : [], ...store.member ? sending : []];
}

function leadCell(key, text) {
  if (key === "to_this_client") return el("td", el(text === "sent" ? "span.tag.good" : "span.quiet", text));
  return el(key === "owner" || key === "controller" ? "td" : "td.mono", text);
}

function valueCell(text, changed) {
  const style = (text.length > 24 ? "td.long.mono" : "td.number.mono") + (changed ? ".first" : "");
  return el(style, {title: text}, el("div", /^-?\d+\.\d{4,}$/.test(text) ? (+text).toFixed(3) : text));
}

export function entities(redraw) {
  let skip = 0;
  const turn = to => { skip = Math.max(to, 0); redraw(); };
  const types = el("span.row"), range = el("span.quiet"), body = el("div.card.flush.fill", {tabIndex: 0, ariaLabel: "Entities"});
  const back = el("button", {ariaLabel: "Earlier entities", onclick: () => turn(skip - pageSize)}, "←");
  const next = el("button", {ariaLabel: "Later entities", onclick: () => turn(skip + pageSize)}, "→");
  const own = el("input", {type: "checkbox", onchange: () => turn(0)}), ownLabel = el("label", own, " Only this player's");
  const query = () => ({Peer: store.member, EntityType: store.type, Skip: skip, Owner: own.checked && !isGrid(store.type) ? store.member : 0});
  // A frame's entities count only if it was asked for the ones that the page now names.
  const answer = frame => frame && Object.entries(query()).every(([key, value]) => frame.Query[key] === value) ? frame : null;

  function drawTypes(census) {
    if (!census.some(([name]) => name === store.type)) store.type = census.toSorted((a, b) => b[1] - a[1])[0]?.[0] ?? "";
    if (!types.children.length) types.append(...census.map(([name]) => el("button", {onclick() { store.type = name; turn(0); }})));
    census.forEach(([name, count], i) => Object.assign(types.children[i], {
      textContent: `${name} · ${format(count)}${isGrid(name) ? " edited" : ""}`, ariaPressed: name === store.type,
    }));
  }

  return {
    nodes: [el("div.row", types, back, next, range, ownLabel), body],
    query,
    draw() {
      drawTypes(Object.entries(shown().latest.Census ?? {}));
      const frame = answer(shown().latest), found = frame?.Entities ?? [], lead = columns(found);
      if (frame && skip > 0 && !found.length) turn(skip - pageSize);
      ownLabel.hidden = !store.member || isGrid(store.type);
      back.disabled = skip === 0;
      next.disabled = !frame || skip + pageSize >= frame.Matching;
      range.textContent = found.length ? `${format(skip + 1)}–${format(skip + found.length)} of ${format(frame.Matching)}; changing values are blue` : "";
      if (!found.length) {
        const none = isGrid(store.type) ? "Every tile is as it was generated." : "No such entities now.";
        fill(body, el("p.empty", frame ? none : whyMissing("Asking the room…")));
        return;
      }
      const was = new Map(answer(shown().before)?.Entities?.map(e => [e.ID, e.Values]));
      const rows = found.map(e => el("tr", lead.map(([, key, read]) => leadCell(key, read(e))),
        (e.Values ?? []).map((text, i) => valueCell(text, was.has(e.ID) && was.get(e.ID)[i] !== text))));
      const fields = (frame.Fields ?? []).map((name, i) => found.some(e => e.Values[i].length > 24) ? name : ">" + name);
      fill(body, table([...lead.map(([heading]) => heading), ...fields], rows));
    },
    rows() {
      const frame = answer(shown().latest), found = frame?.Entities ?? [], lead = columns(found);
      return [[...lead.map(([, key]) => key), ...frame?.Fields ?? []], ...found.map(e => [...lead.map(([, , read]) => read(e)), ...e.Values ?? []])];
    },
  };
}
