import {byId, el, fill, format} from "./dom.js";
import {indexOf, nameOf, recent, shown, store, worst} from "./store.js";

// A column has a heading, its figures (the worst is shown), and where they turn amber and red.
const roomColumns = [["RTT ms", ["rtt_ms"], 120, 250], ["Loss %", ["down_loss_percent", "up_loss_percent"], 2, 8], ["Corr./s", ["claimed_corrections_per_second"], 3, 15]];
const sessionColumns = [["RTT ms", ["rtt_ms"], 120, 250], ["Jitter", ["jitter_ms"], 15, 40], ["Ahead", ["advantage_frames"], 1, 3]];

// rank puts those who do not answer before all who do, as they have no figures to sort by.
const rank = (m, column) => m.Outage || m.Away ? Number.MAX_VALUE : m.figures[column] || 0;

function tags(m) {
  const found = [m.Outage && ["bad", "no answer"], m.Away && ["bad", "away"], (m.Up || m.Down) && ["second", "sim"], m.Differing && ["claim", "build"]];
  return found.filter(Boolean).flatMap(([colour, text]) => [" ", el("span.tag." + colour, text)]);
}

const list = byId("members"), filter = byId("filter");

export function members(choose, redraw) {
  const columns = shown().hello.Rollback ? sessionColumns : roomColumns;
  let sortBy = -1, order = [];
  const headings = ["Player", ...columns.map(c => c[0])].map((text, i) => el("button", {title: i ? "Worst first" : "In order of joining", onclick() { sortBy = i - 1; redraw(); }}, text));
  byId("sort").replaceChildren(...headings);
  filter.oninput = redraw;
  list.onpointerdown = e => e.target.closest(".member") && choose(+e.target.closest(".member").dataset.id);
  list.onkeydown = e => {
    const at = order.indexOf(store.member), to = {ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: order.length - 1}[e.key];
    if (order[to] === undefined) return;
    e.preventDefault();
    choose(order[to]);
    byId("member-" + order[to])?.scrollIntoView({block: "nearest"});
  };
  const row = (id, ...cells) => {
    const node = el("div.member", {id: "member-" + id, role: "option", ariaSelected: id === store.member}, ...cells);
    node.dataset.id = id;
    return node;
  };
  return () => {
    const indexes = columns.map(c => c[1].map(indexOf));
    const found = shown().latest.Members.filter(m => nameOf(m.ID).toLowerCase().includes(filter.value.toLowerCase()))
      .map(m => ({...m, figures: indexes.map(of => worst(of.map(index => recent(m.ID, index))))}));
    if (sortBy >= 0) found.sort((a, b) => rank(b, sortBy) - rank(a, sortBy));
    order = [0, ...found.map(m => m.ID)];
    headings.forEach((button, i) => button.ariaPressed = i - 1 === sortBy);
    list.setAttribute("aria-activedescendant", "member-" + store.member);
    fill(list, row(0, el("b", shown().hello.Rollback ? "The session" : "The whole room")), found.map(m => row(m.ID,
      el("span", {title: nameOf(m.ID)}, el("bdi", nameOf(m.ID)), tags(m), !m.Values && !m.Away && el("span.quiet", " " + m.Note)),
      m.figures.map((value, i) => el("span." + (value >= columns[i][3] ? "bad" : value >= columns[i][2] ? "second" : "quiet"), format(value))))));
  };
}
