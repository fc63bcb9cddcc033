// Reads the keyboard, touches and any gamepad. A tap between two frames is kept for the next.
import { watchButtons, watchStick } from "./thumbs.js";

const keys = {
  KeyA: "left", ArrowLeft: "left", KeyD: "right", ArrowRight: "right", KeyW: "up", ArrowUp: "up", KeyS: "down", ArrowDown: "down",
  Space: "jump", KeyJ: "attack", KeyZ: "attack", KeyK: "special", KeyX: "special", KeyL: "dodge", KeyC: "dodge", KeyI: "shove", KeyV: "shove",
};
// By their numbers in the browser's standard layout.
const padButtons = {
  0: "attack", 1: "special", 2: "jump", 3: "jump", 4: "shove", 5: "shove", 6: "dodge", 7: "dodge", 12: "up", 13: "down", 14: "left", 15: "right",
};

export class Controls {
  #down = new Set();
  #sinceTaken = new Set();
  #stick = [0, 0];

  constructor(bits, shortcuts) {
    this.bits = bits;
    const press = (code) => {
      shortcuts[code]?.();
      this.#down.add(code);
      this.#sinceTaken.add(code);
    };
    watchButtons(press, (code) => this.#down.delete(code));
    watchStick(document.getElementById("stick"), (x, y) => this.#stick = [x, y]);
    addEventListener("keydown", (e) => {
      const typing = e.target.id === "typed", tabbedTo = e.target.matches?.("button, input, a") && !e.code.startsWith("Key");
      if (typing || tabbedTo || e.ctrlKey || e.metaKey || e.altKey) return;
      if (keys[e.code]) e.preventDefault();
      if (!e.repeat || keys[e.code]) press(e.code);
    });
    addEventListener("keyup", (e) => this.#down.delete(e.code));
    addEventListener("blur", () => this.#down.clear());
  }

  take() {
    const on = new Set([...this.#down, ...this.#sinceTaken].map((code) => keys[code]));
    this.#sinceTaken.clear();
    const axes = [...this.#stick, 0, 0];
    // Without the focus, two windows side by side would both follow one gamepad.
    for (const pad of document.hasFocus() && navigator.getGamepads?.() || []) {
      pad?.buttons.forEach((button, i) => button.pressed && on.add(padButtons[i]));
      pad?.axes.slice(0, 4).forEach((tilt, i) => axes[i] += Math.abs(tilt) > 0.2 ? tilt : 0);
    }
    // A held diagonal aims up or down, since the rules take the larger axis.
    const y = on.has("up") - on.has("down"), x = (on.has("right") - on.has("left")) * (y ? 0.9 : 1);
    let buttons = 0;
    for (const name of on) buttons |= this.bits[name] ?? 0;
    return { buttons, x: x || axes[0], y: y || -axes[1], smashX: axes[2], smashY: -axes[3] };
  }
}
