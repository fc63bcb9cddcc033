// A few shapes, in whatever units the canvas is scaled to.
export const turn = 2 * Math.PI;

/** A number from 0 to 1 that is always the same for a tile. @param {number} x @param {number} y @param {number} salt */
export function speckle(x, y, salt = 0) {
  const mixed = Math.imul(x * 7919 + y * 104729 + salt * 1299709, 0x9e3779b1);
  return (Math.imul(mixed ^ mixed >>> 15, 0x85ebca6b) >>> 8) / 2 ** 24;
}

export class Pen {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas = document.createElement("canvas")) {
    this.canvas = canvas;
    this.ink = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /** @param {number} width @param {number} height */
  resize(width, height) {
    this.canvas.width = Math.max(Math.round(width), 1);
    this.canvas.height = Math.max(Math.round(height), 1);
    return this;
  }

  /** @param {string | CanvasGradient} colour @param {number} x @param {number} y @param {number} across @param {number} down */
  oval(colour, x, y, across, down = across) {
    this.ink.beginPath();
    this.ink.ellipse(x, y, across, down, 0, 0, turn);
    this.ink.fillStyle = colour;
    this.ink.fill();
  }

  /** @param {string} colour @param {number} x @param {number} y @param {number} width @param {number} height @param {number} corner */
  box(colour, x, y, width, height, corner = 0) {
    this.ink.beginPath();
    this.ink.roundRect(x, y, width, height, corner);
    this.ink.fillStyle = colour;
    this.ink.fill();
  }

  /** @param {number[]} points x and y in turn */
  trace(points) {
    this.ink.beginPath();
    for (let i = 0; i < points.length; i += 2) this.ink.lineTo(points[i], points[i + 1]);
  }

  /** @param {string} colour @param {number[]} points */
  polygon(colour, ...points) {
    this.trace(points);
    this.ink.fillStyle = colour;
    this.ink.fill();
  }

  /** @param {string} colour @param {number} width @param {number[]} points */
  line(colour, width, ...points) {
    this.trace(points);
    Object.assign(this.ink, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" }).stroke();
  }

  /** @param {string} colour six hex digits @param {number} x @param {number} y @param {number} radius */
  glow(colour, x, y, radius) {
    const fade = this.ink.createRadialGradient(x, y, 0.3 * radius, x, y, radius);
    fade.addColorStop(0, colour);
    fade.addColorStop(1, colour + "00");
    this.oval(fade, x, y, radius);
  }

  /** Runs draw with the origin moved and turned. @param {number} x @param {number} y @param {number} angle @param {() => void} draw */
  at(x, y, angle, draw) {
    this.ink.save();
    this.ink.translate(x, y);
    this.ink.rotate(angle);
    draw();
    this.ink.restore();
  }
}
