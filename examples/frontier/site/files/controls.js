// Reads the keyboard, the mouse and touches. A press between two frames is kept for the next.
/** @import { Keys, Point } from "./types.js" */
import { $ } from "./dom.js";
import { watchButtons, watchStick } from "./thumbs.js";

/** @type {Record<string, string>} */
const bindings = {
  KeyW: "up", ArrowUp: "up", KeyS: "down", ArrowDown: "down", KeyA: "left", ArrowLeft: "left", KeyD: "right", ArrowRight: "right",
  Space: "jump", KeyE: "use", KeyF: "swing", KeyQ: "build",
};
const repeatMs = 280;

export class Controls {
  /** When each held action was last pressed. @type {Map<string, number>} */
  held = new Map();
  /** @type {Set<string>} */
  pressed = new Set();
  /** @type {Point} */
  stick = { x: 0, y: 0 };
  /** @type {Point} */
  facing = { x: 1, y: 0 };
  /** Pixels from the middle of the screen, where the player is. Without it the aim follows the walk. @type {Point | undefined} */
  pointer = undefined;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    addEventListener("keydown", (e) => {
      if (!bindings[e.code] || e.ctrlKey || e.metaKey || e.altKey) return;
      e.preventDefault();
      if (!e.repeat) this.press(bindings[e.code]);
    });
    addEventListener("keyup", (e) => this.held.delete(bindings[e.code]));
    addEventListener("blur", () => this.held.clear());
    this.watchPointer(canvas);
    this.watchThumbs();
  }

  /** @param {string} action */
  press(action) {
    this.held.set(action, performance.now());
    this.pressed.add(action);
  }

  /** @param {HTMLCanvasElement} canvas */
  watchPointer(canvas) {
    /** @param {PointerEvent} e */
    const aim = (e) => this.pointer = { x: e.clientX - canvas.clientWidth / 2, y: e.clientY - canvas.clientHeight / 2 };
    canvas.addEventListener("pointermove", aim);
    canvas.addEventListener("pointerdown", (e) => {
      aim(e);
      canvas.setPointerCapture(e.pointerId);
      this.press(e.button === 2 ? "build" : "swing");
    });
    canvas.addEventListener("lostpointercapture", () => ["build", "swing"].forEach((action) => this.held.delete(action)));
    canvas.addEventListener("contextmenu", (e) => e.preventDefault());
  }

  watchThumbs() {
    document.body.classList.toggle("touch", matchMedia("(pointer: coarse)").matches);
    addEventListener("pointerdown", (e) => document.body.classList.toggle("touch", e.pointerType === "touch"));
    watchButtons((code) => this.press(bindings[code]), (code) => this.held.delete(bindings[code]));
    watchStick($("stick"), (x, y) => {
      this.stick = { x, y };
      this.pointer = undefined;
    });
  }

  /** @param {number} tileSize in pixels @returns {Keys} */
  take(tileSize) {
    for (const action of ["swing", "build"]) {
      if (performance.now() - (this.held.get(action) ?? Infinity) > repeatMs) this.press(action);
    }
    const pressed = this.pressed;
    this.pressed = new Set();
    /** @param {string} action */
    const on = (action) => Number(this.held.has(action) || pressed.has(action));
    const x = this.stick.x + on("right") - on("left"), y = this.stick.y + on("down") - on("up");
    const length = Math.hypot(x, y);
    if (length > 0.2) this.facing = { x: x / length, y: y / length };
    const aim = this.pointer ? { x: this.pointer.x / tileSize, y: this.pointer.y / tileSize } : this.facing;
    return {
      x, y, aimX: aim.x, aimY: aim.y,
      swing: pressed.has("swing"), build: pressed.has("build"), jump: pressed.has("jump"), use: pressed.has("use"),
    };
  }
}
