// How each thing looks. Each draws around its own place on the ground, in tiles.
/** @import { Point, Shape, Sprite } from "./types.js" */
/** @import { Pen } from "./pen.js" */

const coats = ["#e5533d", "#3d8fe5", "#f2c230", "#a45ee5", "#2fc4a5", "#ee7ab5", "#f08a2c", "#d8e2ea"];
const shadow = "#00000038";

/** @param {Pen} pen @param {number} y @param {number} size @param {number} seconds */
function flame(pen, y, size, seconds) {
  ["#f2591e", "#ffab2e", "#fff2b0"].forEach((colour, i) => {
    const r = size * (1 - 0.3 * i), sway = 0.3 * r * Math.sin(9 * seconds + 2 * i);
    pen.oval(colour, 0, y, r);
    pen.polygon(colour, -0.92 * r, y - 0.35 * r, sway, y - r * (2.3 + 0.3 * Math.sin(13 * seconds + i)), 0.92 * r, y - 0.35 * r);
  });
}

/** @param {Pen} pen @param {number} y @param {number} health */
function healthBar(pen, y, health) {
  if (health >= 1) return;
  pen.box("#10161f", -0.36, y, 0.72, 0.12, 0.05);
  pen.box(health > 0.3 ? "#6fdc8c" : "#ff5468", -0.34, y + 0.02, 0.68 * health, 0.08, 0.04);
}

/** @type {Record<Shape, (pen: Pen, sprite: Sprite, seconds: number, deck: Point) => void>} */
export const looks = {
  player(pen, { id, angle, health, height, phase }) {
    const coat = coats[id % coats.length], y = -0.25 - 0.8 * height, gaze = 0.08 * Math.cos(angle);
    pen.oval(shadow, 0, 0.2, 0.36 - 0.1 * height, 0.16);
    if (!health) return pen.box(coat + "90", -0.4, -0.1, 0.8, 0.32, 0.16);
    pen.at(0, y + 0.12, angle + (phase ? 1.2 - 2.6 * phase : 0.7), () => {
      pen.line("#6b4724", 0.08, 0.2, 0, 0.78, 0);
      pen.line("#dde5ee", 0.1, 0.64, -0.24, 0.78, -0.08, 0.78, 0.08, 0.64, 0.24);
    });
    pen.box("#1b2230", -0.3, y - 0.15, 0.6, 0.64, 0.24);
    pen.box(coat, -0.26, y - 0.12, 0.52, 0.56, 0.2);
    pen.oval("#1b2230", 0, y - 0.32, 0.29);
    pen.oval(coat, 0, y - 0.32, 0.255);
    pen.oval("#f3cfa5", gaze, y - 0.28, 0.18, 0.16);
    for (const side of [-0.07, 0.07]) pen.oval("#1b2230", 1.5 * gaze + side, y - 0.29, 0.028, 0.04);
    healthBar(pen, y - 0.82, health);
  },
  hare(pen, { id, angle, phase }, seconds) {
    const fur = ["#d9c7a8", "#b89b78", "#efe9df"][id % 3], y = -0.14 * phase * Math.abs(Math.sin(9 * seconds + id));
    pen.ink.scale(Math.cos(angle) < 0 ? -1 : 1, 1);
    pen.oval(shadow, 0, 0.13, 0.2, 0.08);
    pen.oval("#fff", -0.19, y - 0.02, 0.06);
    pen.oval(fur, 0, y, 0.19, 0.14);
    pen.oval(fur, 0.16, y - 0.11, 0.1);
    pen.line(fur, 0.06, 0.06, y - 0.34, 0.13, y - 0.16, 0.17, y - 0.35);
    pen.oval("#222", 0.2, y - 0.13, 0.018);
  },
  sleeper(pen, { id, health }, seconds) {
    pen.oval("#433a5c", 0, 0.04, 0.3, 0.18 + 0.015 * Math.sin(2 * seconds + id));
    for (const x of [-0.14, 0.05]) pen.line("#a79bc9", 0.025, x, 0.02, x + 0.09, 0.02);
    healthBar(pen, -0.4, health);
  },
  gloom(pen, { id, angle, health }, seconds) {
    const y = -0.16 + 0.05 * Math.sin(7 * seconds + id);
    pen.oval(shadow, 0, 0.2, 0.32, 0.13);
    pen.oval("#8a5fd6", 0, y, 0.38, 0.36);
    pen.oval("#2c1f4a", 0, y, 0.34, 0.32);
    for (const side of [-1, 1]) {
      pen.polygon("#2c1f4a", 0.3 * side, y - 0.1, 0.34 * side, y - 0.52, 0.08 * side, y - 0.28);
      pen.oval("#ff6b8a", 0.08 * Math.cos(angle) + 0.12 * side, y - 0.02, 0.06, 0.075);
    }
    healthBar(pen, y - 0.7, health);
  },
  crate(pen, { angle }) {
    ["#00000030", "#5f4022", "#6f4b28"].forEach((colour, i) => pen.at(0, 0.08 - 0.1 * i, angle, () => pen.box(colour, -0.45, -0.45, 0.9, 0.9, 0.05)));
    pen.at(0, -0.24, angle, () => {
      pen.box("#cf9d5c", -0.45, -0.45, 0.9, 0.9, 0.05);
      pen.box("#a9783f", -0.33, -0.33, 0.66, 0.66);
      pen.line("#cf9d5c", 0.11, -0.33, -0.33, 0.33, 0.33);
    });
  },
  boat(pen, { angle }, _, { x, y }) {
    /** @param {string} colour @param {number} more */
    const hull = (colour, more) => pen.polygon(colour,
      -x - more, -y + 0.2, -x + 0.2, -y - more, x, -y - more, x + 1.3 + more, 0, x, y + more, -x + 0.2, y + more, -x - more, y - 0.2);
    pen.at(0, 0.2, angle, () => { hull("#ffffff40", 0.45); hull("#43291a", 0.2); });
    pen.at(0, 0, angle, () => {
      hull("#8c3f2a", 0.2);
      hull("#cfa468", 0);
      for (let plank = 0.4 - y; plank < y; plank += 0.4) pen.line("#00000024", 0.03, -x, plank, x, plank);
      pen.oval("#8c3f2a", x + 0.45, 0, 0.16);
    });
  },
  torch(pen, { id, height }, seconds) {
    const y = -0.8 * height;
    if (!height) pen.oval(shadow, 0, 0.1, 0.14, 0.06);
    pen.line("#5e4026", 0.09, 0, y + 0.08, 0, y - 0.42);
    flame(pen, y - 0.52, 0.12, seconds + id);
  },
  ember(pen, { id, height }, seconds) {
    const y = -0.45 - 0.8 * height + 0.06 * Math.sin(3 * seconds + id);
    pen.ink.globalAlpha = 0.35;
    pen.glow("#ffb347", 0, y, 0.8);
    pen.ink.globalAlpha = 1;
    pen.polygon("#ff7a2e", 0, y - 0.4, 0.26, y, 0, y + 0.4, -0.26, y);
    pen.polygon("#ffe08a", 0, y - 0.4, 0, y + 0.4, -0.26, y);
  },
  hearth(pen, { health, phase }, seconds) {
    pen.oval("#2a211b", 0, 0, 0.85, 0.62);
    for (let i = 0; i < 11; i++) pen.oval(i % 2 ? "#8793a1" : "#6c7785", 0.88 * Math.cos(i / 1.75), 0.64 * Math.sin(i / 1.75), 0.23, 0.18);
    pen.line("#6b4724", 0.17, -0.45, 0.22, 0.45, -0.12);
    pen.line("#7d552c", 0.17, 0.45, 0.22, -0.45, -0.12);
    if (health) flame(pen, -0.2, 0.15 + 0.3 * health + 0.3 * phase, seconds);
  },
  chest(pen) {
    pen.oval(shadow, 0.05, 0.3, 0.7, 0.2);
    pen.box("#6b3f1f", -0.58, -0.2, 1.16, 0.58, 0.06);
    pen.box("#94592b", -0.58, -0.58, 1.16, 0.5, 0.16);
    for (const x of [-0.42, 0.3]) pen.box("#e8bf52", x, -0.58, 0.12, 0.96, 0.03);
    pen.box("#ffe08a", -0.09, -0.18, 0.18, 0.24, 0.05);
  },
};
