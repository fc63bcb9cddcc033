// Paints a frame. The Go program has already decided where everything is.
/** @import { Burst, Point, Rules, Scene, Sprite } from "./types.js" */
import { Ground } from "./ground.js";
import { Pen, turn } from "./pen.js";
import { looks } from "./sprites.js";

/** @type {Record<string, string>} */
const debris = { wood: "#c0925a", stone: "#aab4c1", earth: "#7a5c3a", fur: "#efe9df", gloom: "#b48cff", hurt: "#ff5468", fire: "#ffb347" };
/** How far each thing lights the night, in tiles. @type {Record<string, number>} */
const lights = { hearth: 10, torch: 5.5, ember: 4.5, player: 3.5, gloom: 0.9 };
const sparkMs = 450;

export class Painter {
  /** In the page's pixels. */
  tileSize = 32;
  stale = true;
  night = new Pen();
  /** @type {(Point & { colour: string, angle: number, reach: number, born: number })[]} */
  sparks = [];

  /** @param {HTMLCanvasElement} canvas @param {Rules} rules */
  constructor(canvas, rules) {
    this.pen = new Pen(canvas);
    this.rules = rules;
    this.ground = new Ground(rules, this.tileSize);
    new ResizeObserver(() => this.stale = true).observe(canvas);
  }

  /** Shows no more than the server sends: the corners are under 22 tiles away. */
  fit() {
    const { clientWidth: width, clientHeight: height } = this.pen.canvas, density = Math.min(devicePixelRatio, 2);
    const scale = Math.ceil(density * Math.max(30, Math.hypot(width, height) / 40));
    this.stale = false;
    this.tileSize = scale / density;
    this.ground = new Ground(this.rules, scale);
    this.pen.resize(width * density, height * density);
    this.night.resize(width / 8, height / 8);
  }

  /** @param {Burst} burst @param {number} born */
  burst({ x, y, what }, born) {
    for (let i = 0; i < 10; i++) this.sparks.push({ x, y, born, colour: debris[what], angle: Math.random() * turn, reach: 0.3 + Math.random() });
  }

  /** @param {Scene} scene @param {Record<string, string>} names @param {number} now */
  paint(scene, names, now) {
    if (this.stale) this.fit();
    const { me, tiles } = scene, { pen, ground } = this, { scale } = ground;
    if (!me) return;
    // Whole pixels, or seams would show between the patches.
    const left = Math.round(me.x * scale - pen.canvas.width / 2), top = Math.round(me.y * scale - pen.canvas.height / 2);
    const view = new DOMRect(left / scale, top / scale, pen.canvas.width / scale, pen.canvas.height / scale);
    pen.ink.setTransform(scale, 0, 0, scale, -left, -top);
    ground.paintFlat(pen, tiles, view);

    const near = scene.all.filter(({ x, y }) => x > view.left - 5 && x < view.right + 5 && y > view.top - 5 && y < view.bottom + 5);
    /** @param {Sprite} sprite */
    const draw = (sprite) => pen.at(sprite.x, sprite.y, 0, () => looks[sprite.shape](pen, sprite, now / 1000, this.rules.deck));
    near.filter(({ shape }) => shape === "boat").forEach(draw);
    const { x, y } = me.target;
    pen.line("#ffffff80", 0.05, x + 0.05, y + 0.05, x + 0.95, y + 0.05, x + 0.95, y + 0.95, x + 0.05, y + 0.95, x + 0.05, y + 0.05);
    const waiting = near.filter(({ shape }) => shape !== "boat").sort((a, b) => b.y - a.y);
    for (let row = Math.floor(view.top) - 1; row < view.bottom + 2; row++) {
      while (waiting.length && waiting[waiting.length - 1].y < row + 0.5) draw(/** @type {Sprite} */ (waiting.pop()));
      ground.paintStanding(pen, tiles, view, row);
    }
    if (scene.dark) this.darken(scene, view, now);
    this.paintSparks(now);
    for (const sprite of near) if (sprite.shape === "player") this.label(names[sprite.id] ?? "", sprite);
    for (const sprite of scene.all) if (sprite.shape === "ember" || sprite.shape === "hearth") this.pointAt(sprite, me, view);
  }

  /** @param {Scene} scene @param {DOMRect} view @param {number} now */
  darken({ all, dark }, view, now) {
    const { night } = this, { width, height } = night.canvas;
    night.ink.resetTransform();
    night.ink.globalCompositeOperation = "copy";
    night.box(`rgb(8 10 40 / ${0.8 * dark})`, 0, 0, width, height);
    night.ink.globalCompositeOperation = "destination-out";
    night.ink.scale(width / view.width, height / view.height);
    night.ink.translate(-view.left, -view.top);
    for (const { shape, id, x, y } of all) {
      if (lights[shape]) night.glow("#000000", x, y - 0.3, lights[shape] * (1 + 0.03 * Math.sin(now / 110 + id)));
    }
    this.pen.box(`rgb(255 130 40 / ${0.14 * dark})`, view.left, view.top, view.width, view.height);
    this.pen.ink.drawImage(night.canvas, view.left, view.top, view.width, view.height);
  }

  /** @param {number} now */
  paintSparks(now) {
    this.sparks = this.sparks.filter(({ born }) => now - born < sparkMs);
    for (const { x, y, colour, angle, reach, born } of this.sparks) {
      const age = (now - born) / sparkMs, size = 0.16 * (1 - age), far = reach * Math.sqrt(age);
      this.pen.box(colour, x + far * Math.cos(angle), y + 0.7 * far * Math.sin(angle) - 2 * age * (1 - age), size, size);
    }
  }

  /** @param {string} text @param {Sprite} sprite */
  label(text, { x, y, height }) {
    const { ink } = this.pen;
    this.pen.at(x, y - 1.2 - 0.8 * height, 0, () => {
      ink.scale(1 / this.tileSize, 1 / this.tileSize);
      Object.assign(ink, { font: "600 12px system-ui, sans-serif", textAlign: "center", fillStyle: "#fff", strokeStyle: "#10161fb0", lineWidth: 3 });
      ink.strokeText(text, 0, 0, 120);
      ink.fillText(text, 0, 0, 120);
    });
  }

  /** An arrow beside the player, to what is off the screen. @param {Sprite} sprite @param {Point} me @param {DOMRect} view */
  pointAt({ shape, x, y }, me, view) {
    if (x > view.left && x < view.right && y > view.top && y < view.bottom) return;
    const out = 0.4 * Math.min(view.width, view.height);
    this.pen.at(me.x, me.y, Math.atan2(y - me.y, x - me.x), () => {
      this.pen.polygon("#10161fb0", out - 0.1, -0.34, out + 0.62, 0, out - 0.1, 0.34, out + 0.04, 0);
      this.pen.polygon(shape === "ember" ? "#ffb347" : "#fff", out, -0.23, out + 0.48, 0, out, 0.23, out + 0.11, 0);
    });
  }
}
