// Joins the parts of the page. The Go program calls frontierPage once it has loaded.
/** @import { Figures, Frame, Game, Scene, Sprite } from "./types.js" */
import { Controls } from "./controls.js";
import { $ } from "./dom.js";
import { Hud } from "./hud.js";
import { Items } from "./items.js";
import { Painter } from "./painter.js";

const query = new URLSearchParams(location.search);

/** @param {Game} game @param {Frame} frame @returns {Scene} */
function unpack({ buffers, rules }, frame) {
  const numbers = new Float64Array(buffers.sprites.buffer);
  /** @type {Sprite[]} */
  const all = [];
  for (let i = 0; i < frame.sprites; i++) {
    const [shape, id, x, y, angle, health, height, phase] = numbers.subarray(8 * i, 8 * i + 8);
    all.push({ shape: rules.shapes[shape], id, x, y, angle, health, height, phase });
  }
  return { ...frame, all, tiles: { left: frame.corner.x, top: frame.corner.y, bytes: buffers.tiles } };
}

const page = {
  // What was last drawn, for the console and for tests.
  /** @type {Scene | undefined} */
  scene: undefined,
  /** @type {Figures | undefined} */
  figures: undefined,

  settings: () => ({ name: query.get("name") ?? "", net: query.get("net") ?? "" }),

  /** @param {string} text */
  fail(text) { $("status").textContent = text; },

  /** @param {Game} game */
  start(game) {
    const canvas = /** @type {HTMLCanvasElement} */ ($("game"));
    const painter = new Painter(canvas, game.rules);
    const controls = new Controls(canvas);
    const hud = new Hud(game, query.get("net") ?? "");
    const items = new Items(game, (problem) => hud.announce(problem));
    let nextFigures = 0;

    /** @param {number} now */
    const frame = (now) => {
      requestAnimationFrame(frame);
      const scene = this.scene = unpack(game, game.frame(controls.take(painter.tileSize)));
      if (!this.figures || now >= nextFigures) {
        nextFigures = now + 100;
        this.figures = game.figures();
        hud.show(this.figures, scene, now);
        items.show(this.figures.chestOpen);
      }
      for (const event of scene.events) {
        if (event.kind === "burst") painter.burst(event, now);
        if (event.kind === "news") hud.announce(event.text);
        if (event.kind === "restore") hud.restored(event);
        if (event.kind === "item") items.take(event);
      }
      painter.paint(scene, this.figures.names, now);
    };
    requestAnimationFrame(frame);
  },
};
Object.assign(globalThis, { frontierPage: page });
