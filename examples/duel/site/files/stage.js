// Paints the stage and all that is on it. In the game's units, y points up.
import { paintFighter } from "./fighter.js";
import { colourOf, colours, disc, line, polygon, write } from "./page.js";

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
// scatter gives the same number from 0 to 1 for the same seed.
const scatter = (seed) => Math.abs(Math.sin(seed * 127.1) * 43758.5) % 1;

export class Stage {
  // The camera shows at least `across` by `down` units around x and y.
  constructor(rules, camera = { x: 0, y: 20, across: 250, down: 140 }) {
    Object.assign(this, { rules, camera });
  }

  follow({ fighters }, now) {
    const inView = fighters.filter((f) => f.action !== "out");
    const xs = [-45, 45, ...inView.map((f) => clamp(f.x, -150, 150))], ys = [-12, 38, ...inView.map((f) => clamp(f.y, -65, 115))];
    const [left, right, low, high] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const goal = { x: (left + right) / 2, y: (low + high) / 2 + 3, across: right - left + 105, down: high - low + 68 };
    const ease = 1 - Math.exp(-(now - (this.followed ?? now)) / 280);
    for (const key in goal) this.camera[key] += (goal[key] - this.camera[key]) * ease;
    this.followed = now;
  }

  paint({ pen, width, height }, scene, now, { effects, frozen, unnamed }) {
    const { camera } = this, scale = Math.min(width / camera.across, height / camera.down), shake = effects?.shake(now) ?? 0;
    const toScreen = (x, y) => [width / 2 + (x - camera.x) * scale, height / 2 - (y - camera.y) * scale];
    this.paintSky(pen, width, height);
    pen.save();
    pen.translate(...toScreen(shake * Math.sin(now / 9), shake * Math.cos(now / 13)));
    pen.scale(scale, -scale);
    this.paintGround(pen);
    scene.fighters.forEach((f, player) => paintFighter(pen, f, colourOf(player, scene.me), this.rules));
    effects?.paint(pen, now);
    pen.restore();

    scene.fighters.forEach((f, player) => {
      if (f.action === "out" || unnamed) return;
      const [x, y] = toScreen(f.x, f.y + this.rules.height + 5), colour = colourOf(player, scene.me);
      const edgeX = clamp(x, 16, width - 16), edgeY = clamp(y, 16, height - 16);
      if (edgeX !== x || edgeY !== y) {
        disc(pen, edgeX, edgeY, 11, colour);
        write(pen, "!", edgeX, edgeY + 1, "#0a0d14", "800 15px");
      } else if (player === scene.me) {
        polygon(pen, colour, x - 6, y - 7, x + 6, y - 7, x, y);
      }
    });
    if (frozen) {
      pen.fillStyle = `${colours.ice}22`;
      pen.fillRect(0, 0, width, height);
      write(pen, "FROZEN", width - 14, 20, colours.ice, "800 14px", "right");
    }
  }

  paintSky(pen, width, height) {
    const sky = pen.createLinearGradient(0, 0, 0, height), { x, y } = this.camera;
    ["#0b1020", "#232452", "#8a4668"].forEach((colour, i) => sky.addColorStop(i / 2, colour));
    pen.fillStyle = sky;
    pen.fillRect(0, 0, width, height);
    pen.fillStyle = "#dfe6f380";
    for (let i = 1; i < 70; i++) pen.fillRect(scatter(i) * width * 1.1 - x * 0.1, scatter(i + 0.5) * height * 0.7 + y * 0.1, 1 + i % 2, 1 + i % 2);
    for (const [radius, fill] of [[0.11, "#b9c8ff08"], [0.075, "#b9c8ff10"], [0.045, "#c9d3f5"]]) {
      disc(pen, width * 0.88 - x * 0.2, height * 0.16 + y * 0.2, height * radius, fill);
    }
    [["#29224d", 0.55, 0.4], ["#1b1938", 0.72, 0.9]].forEach(([fill, level, depth], range) => {
      const peaks = [];
      for (let i = -2; i * 90 < width + 270; i++) peaks.push(i * 90 - x * depth, height * (level + 0.1 * scatter(i + 40 * range) + (i & 1) * 0.07) + y * depth);
      polygon(pen, fill, -300, height, ...peaks, width + 300, height);
    });
  }

  paintGround(pen) {
    const { ledge, bottom, platforms } = this.rules;
    polygon(pen, "#111622", -ledge, 0, ledge, 0, ledge, bottom + 4, ledge - 4, bottom, 4 - ledge, bottom, -ledge, bottom + 4);
    polygon(pen, "#1c2438", -ledge, 0, ledge, 0, ledge, -5, -ledge, -5);
    for (let x = 20 - ledge; x < ledge; x += 20) line(pen, "#222b3e", 0.4, x, -5, x, bottom + 0.5);
    line(pen, "#222b3e", 0.4, -ledge, -22, ledge, -22);
    for (const { left, right, y } of [{ left: -ledge, right: ledge, y: 0 }, ...platforms]) {
      if (y) polygon(pen, "#1c2438", left, y, right, y, right - 2, y - 2.6, left + 2, y - 2.6);
      line(pen, `${colours.good}26`, 2.2, left, y - 0.3, right, y - 0.3);
      line(pen, colours.good, 0.6, left, y - 0.3, right, y - 0.3);
    }
    for (const side of [-1, 1]) disc(pen, side * ledge, -0.3, 1.1, "#ffe9a8");
  }
}
