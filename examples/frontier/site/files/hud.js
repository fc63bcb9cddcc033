// The meters, the messages and the panel of the network.
/** @import { Figures, Game, Restore, Scene } from "./types.js" */
import { $, element } from "./dom.js";

/** @type {Record<string, string>} */
const states = { connecting: "Connecting…", loading: "Loading the ground…", reconnecting: "Reconnecting…" };
/** The milliseconds without a snapshot after which the player is told. */
const silence = 700;

export class Hud {
  /** @type {(Figures & { now: number })[]} */
  history = [];
  timers = { banner: 0, notice: 0 };
  greeted = false;
  heard = { snapshots: 0, at: 0 };

  /** @param {Game} game @param {string} net */
  constructor(game, net) {
    this.game = game;
    const presets = [...$("presets").querySelectorAll("button")];
    /** @param {string} spec */
    const mark = (spec) => presets.forEach((preset) => preset.classList.toggle("chosen", preset.dataset.net === spec));
    mark(net);
    for (const preset of presets) {
      preset.addEventListener("click", () => {
        const spec = preset.dataset.net ?? "";
        game.setNet(spec);
        mark(spec);
      });
    }
    $("showNet").addEventListener("click", () => $("net").hidden = !$("net").hidden);
    // A click must not leave the space bar with a button.
    addEventListener("click", (e) => e.detail && document.activeElement instanceof HTMLElement && document.activeElement.blur());
  }

  /** @param {string} text @param {number} seconds @param {"banner" | "notice"} place */
  announce(text, seconds = 4, place = "banner") {
    if (!text) return;
    $(place).textContent = text;
    clearTimeout(this.timers[place]);
    this.timers[place] = setTimeout(() => $(place).textContent = "", 1000 * seconds);
  }

  /** @param {Restore} restore */
  restored({ crashed, undone }) {
    this.announce(crashed
      ? `The server crashed, and is back. The last ${Math.max(undone, 0.1).toFixed(1)} s were undone.`
      : "The server was restarted, and nothing was lost.", 8, "notice");
  }

  /** @param {Figures} figures @param {Scene} scene @param {number} now */
  show(figures, { me }, now) {
    const { embers } = this.game.rules;
    $("status").textContent = this.trouble(figures, now) ?? (me?.health === 0 ? "You fell. You will wake by the hearth." : "");
    $("hearth").setAttribute("value", String(figures.hearth));
    $("clock").textContent = `${figures.night ? "Night" : "Day"} ${figures.day} · ${Math.ceil(figures.secondsLeft)} s`;
    $("embers").textContent = "◆".repeat(figures.embers) + "◇".repeat(embers - figures.embers);
    this.showNetwork(figures, now);
    if (!me) return;
    $("health").setAttribute("value", String(me.health));
    $("wood").textContent = String(me.wood);
    $("stone").textContent = String(me.stone);
    $("hint").textContent = me.hint && `${document.body.classList.contains("touch") ? "Use" : "E"}: ${me.hint}`;
    if (!this.greeted) this.announce(`Follow the arrows, and carry ${embers} embers to the hearth.\nWall it in before night: the glooms want it out.`, 9);
    this.greeted = true;
  }

  /** @param {Figures} figures @param {number} now @returns {string | undefined} what keeps the player from playing */
  trouble({ state, error, snapshots }, now) {
    if (snapshots !== this.heard.snapshots) this.heard = { snapshots, at: now };
    if (state === "closed") return `Disconnected: ${error}. Reload to join again.`;
    return states[state] ?? (now - this.heard.at > silence ? "Waiting for the server…" : undefined);
  }

  /** @param {Figures} figures @param {number} now */
  showNetwork(figures, now) {
    this.history = [...this.history.slice(-19), { ...figures, now }];
    if ($("net").hidden) return;
    const [then] = this.history, seconds = (now - then.now) / 1000 || Infinity;
    const rows = {
      "Transport": figures.transport,
      "Round trip": `${Math.round(1000 * figures.rtt)} ms`,
      "Received": `${((figures.bytesIn - then.bytesIn) / seconds / 1000).toFixed(1)} kB/s`,
      "Corrections": `${((figures.corrections - then.corrections) / seconds).toFixed(1)} /s`,
      "Presses too late": String(figures.stale),
    };
    $("figures").replaceChildren(...Object.entries(rows).flatMap(([name, value]) => [element("dt", name), element("dd", value)]));
  }
}
