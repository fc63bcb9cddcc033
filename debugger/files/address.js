// The user's choices stand in the address, so that a reload or a copied link keeps them.

import {store} from "./store.js";

/**
 * Takes the choices from the address.
 * @param {number[]} spans the lengths of time that can be shown
 * @returns {void}
 */
export function readAddress(spans) {
  const saved = new URLSearchParams(location.hash.slice(1)), span = Number(saved.get("span")), id = Number(saved.get("peer"));
  store.view = saved.get("view") ?? store.view;
  store.type = saved.get("type") ?? "";
  if (spans.includes(span)) store.span = span;
  store.choice = id > 0 ? {run: saved.get("run"), id, name: saved.get("player") ?? ""} : null;
}

/** @returns {void} */
export function writeAddress() {
  const {view, span, type, choice} = store;
  const player = choice && {player: choice.name, peer: choice.id, run: choice.run};
  const hash = "#" + new URLSearchParams({view, span, ...type && {type}, ...player});
  if (hash !== location.hash) history.replaceState(null, "", hash);
}

/**
 * Returns the address of the same view in another room.
 * @param {string | null} room its name, or null for the room in which the debugger starts
 * @returns {string}
 */
export function addressOf(room) {
  const {view, span} = store, url = new URL(location.href);
  url.search = room === null ? "" : new URLSearchParams({room});
  url.hash = new URLSearchParams({view, span});
  return url.href;
}
