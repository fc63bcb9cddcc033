// Lists of events, a page at a time.

import {el, fill, format, table} from "./dom.js";
import {eventsPerKind, nameOf, shown} from "./store.js";

/**
 * @typedef {{key: number, At: number, Tick: number, Kind: string, Peer: number, Player: string}} RoomEvent
 * @typedef {object} EventList
 * @property {HTMLElement} node
 * @property {(event: RoomEvent | null) => void} choose picks an event, or with null follows the newest again
 * @property {(all: RoomEvent[]) => RoomEvent | undefined} draw takes the events, newest first, and returns the current one
 */

const pageSize = 150;

/** @type {(e: RoomEvent) => HTMLElement[]} */
const lead = e => [
  el("td.number.quiet", format(Math.max(Math.round(shown().latest.At - e.At), 0)) + " s"),
  el("td.number.mono", e.Tick),
  el("td", e.Kind === "control" ? e.Player : e.Peer ? nameOf(e.Peer) : ""),
];

/**
 * Makes a list of which the user may choose one event. Otherwise the current one is the newest.
 * @param {object} spec
 * @param {string[]} spec.kinds the kinds of event that it can hold
 * @param {string[]} spec.headings
 * @param {(e: RoomEvent) => HTMLElement[]} spec.cells
 * @param {string} spec.empty
 * @param {() => void} redraw
 * @returns {EventList}
 */
export function eventList({kinds, headings, cells, empty}, redraw) {
  let events = [], newest = [], chosen = null;
  const place = () => Math.max(events.indexOf(chosen), 0);
  const first = () => place() - place() % pageSize;
  const choose = event => {
    if (event && !events.includes(event)) events = newest;
    chosen = event;
    redraw();
    requestAnimationFrame(() => body.querySelector(".chosen")?.scrollIntoView({block: "nearest"}));
  };
  const body = el("div.rows", {tabIndex: 0, ariaLabel: "Events. The arrow keys choose one, and Escape follows the newest."});
  const newer = el("button", {ariaLabel: "Newer events", onclick: () => choose(events[first() - pageSize] ?? chosen)}, "←");
  const older = el("button", {ariaLabel: "Older events", onclick: () => choose(events[first() + pageSize] ?? chosen)}, "→");
  const follow = el("button", {title: "Escape", onclick: () => choose(null)}, "Follow the newest");
  const range = el("span.quiet"), foot = el("div.row.foot", newer, older, range, follow);
  const node = el("div.card.flush.list", body, foot);
  body.onpointerdown = e => choose(events.find(event => event.key === +e.target.closest("tr")?.dataset.key) ?? chosen);
  node.onkeydown = e => {
    const step = {ArrowDown: 1, ArrowUp: -1}[e.key];
    if (e.key === "Escape") choose(null);
    if (!step) return;
    e.preventDefault();
    choose(events[place() + step] ?? chosen);
  };
  return {node, choose, draw(all) {
    // The list stands still while one is chosen.
    newest = all;
    if (!chosen) events = all;
    const current = chosen ?? events[0], page = events.slice(first(), first() + pageSize);
    const rows = page.map(e => {
      const row = el(e === current ? "tr.chosen" : "tr", lead(e), cells(e));
      row.dataset.key = e.key;
      return row;
    });
    fill(body, rows.length ? table([">Ago", ">Tick", "Player", ...headings], rows) : el("p.empty", empty));
    const full = kinds.some(kind => shown().events[kind]?.length === eventsPerKind);
    range.textContent = `${format(first() + 1)}–${format(first() + page.length)} of ${format(events.length)}`
      + (full ? `; only the room's newest ${format(eventsPerKind)} of a kind are kept` : "");
    foot.hidden = !rows.length;
    follow.hidden = !chosen;
    newer.disabled = first() === 0;
    older.disabled = first() + pageSize >= events.length;
    return current;
  }};
}
