// Paints the tiles. Flat ground is kept in patches, and what stands on it as small pictures.
/** @import { Rules, Tiles } from "./types.js" */
import { Pen, speckle } from "./pen.js";

const side = 8; // of a patch, in tiles
const wet = ["unknown", "deep", "water", "planks"];

/** Each layer is a rounded blob over the tiles that it covers. @type {[string, number, (ground: string) => boolean][]} */
const layers = [
  ["#2f7fa3", 0.45, (ground) => ground !== "deep" && ground !== "unknown"],
  ["#7cc4d0", 0.3, (ground) => !wet.includes(ground)],
  ["#e2cf97", 0.14, (ground) => !wet.includes(ground)],
  ["#5d9a4c", 0.12, (ground) => !wet.includes(ground) && ground !== "sand"],
  ["#9a7d55", 0.06, (ground) => ["dirt", "rock", "pit"].includes(ground)],
  ["#4a3826", 0.01, (ground) => ground === "pit"],
];

export class Ground {
  /** @type {Map<string, { key: string, pen: Pen }>} */
  patches = new Map();
  /** @type {Map<string, Pen>} */
  pictures = new Map();

  /** @param {Rules} rules @param {number} scale pixels in a tile */
  constructor(rules, scale) {
    this.rules = rules;
    this.scale = scale;
  }

  /** @param {Tiles} tiles @param {number} x @param {number} y */
  byte({ left, top, bytes }, x, y) {
    const { span } = this.rules;
    return x < left || y < top || x >= left + span || y >= top + span ? 0 : bytes[(y - top) * span + x - left];
  }

  /** @param {Tiles} tiles @param {number} x @param {number} y */
  at(tiles, x, y) { return this.rules.grounds[this.byte(tiles, x, y) % 16]; }

  /** @param {Pen} pen @param {Tiles} tiles @param {DOMRect} view */
  paintFlat(pen, tiles, view) {
    const kept = new Map();
    for (let y = side * Math.floor(view.top / side); y < view.bottom; y += side) {
      for (let x = side * Math.floor(view.left / side); x < view.right; x += side) {
        let key = "";
        for (let j = -1; j <= side; j++) for (let i = -1; i <= side; i++) key += String.fromCharCode(this.byte(tiles, x + i, y + j) % 16);
        let patch = this.patches.get(`${x},${y}`);
        if (patch?.key !== key) patch = { key, pen: this.patch(tiles, x, y) };
        kept.set(`${x},${y}`, patch);
        pen.ink.drawImage(patch.pen.canvas, x, y, side, side);
      }
    }
    this.patches = kept;
  }

  /** @param {Tiles} tiles @param {number} left @param {number} top */
  patch(tiles, left, top) {
    const pen = new Pen().resize(side * this.scale, side * this.scale);
    pen.ink.scale(this.scale, this.scale);
    pen.ink.translate(-left, -top);
    pen.box("#246690", left, top, side, side);
    /** @param {(ground: string, x: number, y: number) => void} draw */
    const each = (draw) => {
      for (let y = top - 1; y <= top + side; y++) for (let x = left - 1; x <= left + side; x++) draw(this.at(tiles, x, y), x, y);
    };
    for (const [colour, spread, covers] of layers) {
      each((ground, x, y) => covers(ground) && pen.box(colour, x - spread, y - spread, 1 + 2 * spread, 1 + 2 * spread, 0.15 + 2 * spread));
    }
    each((ground, x, y) => decorate(pen, ground, x, y));
    return pen;
  }

  /** Paints what stands in a row, so that sprites can come between rows. @param {Pen} pen @param {Tiles} tiles @param {DOMRect} view @param {number} y */
  paintStanding(pen, tiles, view, y) {
    for (let x = Math.floor(view.left) - 1; x <= view.right; x++) {
      const ground = this.at(tiles, x, y), draw = standing[ground];
      if (!draw) continue;
      const variant = Math.floor(3 * speckle(x, y)), wear = this.byte(tiles, x, y) >> 4, name = `${ground} ${variant} ${wear}`;
      let picture = this.pictures.get(name);
      if (!picture) {
        picture = new Pen().resize(2 * this.scale, 3 * this.scale);
        picture.ink.scale(this.scale, this.scale);
        picture.ink.translate(1, 2);
        draw(picture, variant, wear);
        this.pictures.set(name, picture);
      }
      pen.ink.drawImage(picture.canvas, x - 0.5, y - 1.5, 2, 3);
    }
  }
}

/** @param {Pen} pen @param {string} ground @param {number} x @param {number} y */
function decorate(pen, ground, x, y) {
  const luck = speckle(x, y, 1), u = x + 0.2 + 0.6 * speckle(x, y, 2), v = y + 0.25 + 0.6 * speckle(x, y, 3);
  if (ground === "grass" && luck < 0.3) pen.oval("#ffffff09", u, v, 0.6, 0.4);
  if (ground === "grass" && luck > 0.6) pen.line("#47803c", 0.04, u - 0.09, v - 0.12, u - 0.03, v, u, v - 0.17, u + 0.03, v, u + 0.1, v - 0.11);
  if (ground === "grass" && luck > 0.94) pen.oval(luck > 0.97 ? "#ffe680" : "#ffd9ec", u, v - 0.19, 0.06);
  if ((ground === "dirt" || ground === "sand") && luck > 0.5) pen.oval("#00000018", u, v, 0.08, 0.05);
  if ((ground === "water" || ground === "deep") && luck > 0.85) pen.line("#ffffff26", 0.04, u - 0.2, v, u - 0.07, v - 0.06, u + 0.07, v, u + 0.2, v - 0.06);
  if (ground === "pit") pen.box("#33261a", x + 0.1, y + 0.32, 0.8, 0.58, 0.2);
  if (ground === "planks") {
    pen.box("#54391f", x, y, 1, 1.12);
    for (let i = 0; i < 3; i++) pen.box(i % 2 ? "#b3824a" : "#c0925a", x + i / 3 + 0.015, y, 0.3, 1, 0.03);
  }
}

/** @param {Pen} pen @param {number} wear */
function crack(pen, wear) {
  for (let i = 0; i < wear; i++) pen.line("#000000a0", 0.04, 0.11 * i - 0.35, -0.7 + 0.4 * (i % 2), 0.11 * i - 0.25, -0.3, 0.11 * i - 0.36, 0.15);
}

/** Each draws around the middle of its tile. @type {Record<string, (pen: Pen, variant: number, wear: number) => void>} */
const standing = {
  tree(pen, variant) {
    const [dark, light] = [["#27603a", "#3a8049"], ["#2f6b36", "#4b9345"], ["#235744", "#347658"]][variant];
    pen.oval("#00000030", 0.08, 0.28, 0.58, 0.26);
    pen.box("#5e4026", -0.11, -0.2, 0.22, 0.55, 0.06);
    for (let i = 0; i < 3; i++) {
      const base = 0.08 - 0.38 * i, half = 0.66 - 0.15 * i;
      pen.polygon(dark, -half, base, 0, base - 0.75, half, base);
      pen.polygon(light, -half, base, 0, base - 0.75, -0.05, base - 0.06);
    }
  },
  rock(pen, variant) {
    const peak = 0.1 * variant - 0.1;
    pen.oval("#00000030", 0.06, 0.32, 0.6, 0.24);
    pen.polygon("#66707e", -0.54, 0.36, -0.5, -0.22, peak - 0.14, -0.62, 0.38, -0.46, 0.55, 0.02, 0.48, 0.42, 0, 0.5);
    pen.polygon("#919caa", -0.5, -0.22, peak - 0.14, -0.62, 0.38, -0.46, 0.2, -0.02, -0.26, 0.06);
  },
  fence(pen, _, wear) {
    pen.box("#00000030", -0.46, 0.2, 1.04, 0.4, 0.1);
    for (const x of [-0.5, -0.167, 0.167]) {
      pen.polygon("#a8743f", x, 0.46, x, -0.55, x + 0.165, -0.85, x + 0.33, -0.55, x + 0.33, 0.46);
      pen.polygon("#85582c", x + 0.2, 0.46, x + 0.165, -0.85, x + 0.33, -0.55, x + 0.33, 0.46);
    }
    pen.box("#54391f", -0.5, -0.15, 1, 0.1);
    crack(pen, wear);
  },
  wall(pen, _, wear) {
    pen.box("#00000030", -0.46, 0.2, 1.04, 0.42, 0.1);
    pen.box("#5a6472", -0.5, -0.1, 1, 0.6);
    pen.box("#aab4c1", -0.5, -0.95, 1, 0.95, 0.04);
    pen.box("#bcc5d0", -0.42, -0.87, 0.84, 0.79, 0.04);
    pen.line("#00000038", 0.03, -0.48, 0.25, 0, 0.25, 0, 0.02, 0, 0.25, 0.48, 0.25);
    crack(pen, wear);
  },
};
