// The lists of the pack and the chest. Each change to either touches one row.
/** @import { Game, ItemChange } from "./types.js" */
import { $, element } from "./dom.js";

export class Items {
  /** @type {Record<"pack" | "chest", Map<number, HTMLElement>>} */
  rows = { pack: new Map(), chest: new Map() };
  wanted = false;

  /** @param {Game} game @param {(problem: string) => void} complain */
  constructor(game, complain) {
    this.game = game;
    this.complain = complain;
    $("showPack").addEventListener("click", () => this.wanted = !this.wanted);
    addEventListener("keydown", (e) => { if (e.code === "KeyI") this.wanted = !this.wanted; });
  }

  /** @param {ItemChange} change */
  take({ where, key, item }) {
    const rows = this.rows[where];
    rows.get(key)?.remove();
    rows.delete(key);
    if (!item) return;
    const row = element("li"), button = element("button", "", item.kind);
    button.append(element("span", item.name), element("small", `${item.kind} +${item.power}`));
    button.addEventListener("click", () => this.complain(this.game.choose(where, key)));
    row.append(button);
    rows.set(key, row);
    $(where).prepend(row);
  }

  /** @param {boolean} chestOpen */
  show(chestOpen) {
    $("items").hidden = !chestOpen && !this.wanted;
    $("chestSide").hidden = !chestOpen;
    $("packNote").textContent = `${this.rows.pack.size}/${this.game.rules.slots} · ${chestOpen ? "pick to store" : "pick food to eat"}`;
    $("chestNote").textContent = `${this.rows.chest.size} · pick to take`;
  }
}
