// Reads the keyboard, the mouse and touches. A press between two frames is kept for the next.
import { watchButtons, watchStick } from "./thumbs.js";

const bindings = {
  KeyW: "up", ArrowUp: "up", KeyS: "down", ArrowDown: "down", KeyA: "left", ArrowLeft: "left", KeyD: "right", ArrowRight: "right",
  Space: "dash", ShiftLeft: "dash", KeyE: "launch", Mouse0: "fire", Mouse2: "launch",
};

// The game has eight ways to walk, and a stick's axis counts from half way between two.
const way = (tilt) => Math.abs(tilt) > Math.sin(Math.PI / 8) ? Math.sign(tilt) : 0;
// A light touch of the other stick only aims.
const aimTilt = 0.2, fireTilt = 0.7;

export class Controls {
  held = new Set();
  tapped = new Set();
  pointer = null;
  walk = { x: 0, y: 0 };
  aim = 0;

  constructor(canvas, rules) {
    const press = (code) => {
      this.held.add(code);
      this.tapped.add(code);
    };
    addEventListener("keydown", (e) => {
      if (!bindings[e.code] || e.ctrlKey || e.metaKey || e.altKey || e.target.matches?.("#name, #say, #deck *")) return;
      // A control that was reached by the Tab key keeps its own keys.
      if (e.target.matches?.("aside :focus-visible") && !e.code.startsWith("Key")) return;
      e.preventDefault();
      press(e.code);
    });
    addEventListener("keyup", (e) => this.held.delete(e.code));
    addEventListener("blur", () => this.held.clear());
    canvas.addEventListener("mousedown", (e) => press("Mouse" + e.button));
    addEventListener("mouseup", (e) => this.held.delete("Mouse" + e.button));
    canvas.addEventListener("contextmenu", (e) => e.preventDefault());
    addEventListener("mousemove", (e) => {
      const box = canvas.getBoundingClientRect();
      this.pointer = { x: (e.clientX - box.left) * rules.width / box.width, y: (e.clientY - box.top) * rules.height / box.height };
    });

    watchButtons(press, (code) => this.held.delete(code));
    watchStick(document.getElementById("move"), (x, y) => this.walk = { x: way(x), y: way(y) });
    watchStick(document.getElementById("aim"), (x, y) => {
      const tilt = Math.hypot(x, y);
      if (tilt > aimTilt) Object.assign(this, { aim: Math.atan2(y, x), pointer: null });
      if (tilt > fireTilt) press("Mouse0");
      else this.held.delete("Mouse0");
    });
  }

  take(me) {
    const on = new Set([...this.held, ...this.tapped].map((code) => bindings[code]));
    this.tapped.clear();
    if (me && this.pointer) this.aim = Math.atan2(this.pointer.y - me.y, this.pointer.x - me.x);
    return {
      x: on.has("right") - on.has("left") || this.walk.x,
      y: on.has("down") - on.has("up") || this.walk.y,
      aim: this.aim,
      fire: on.has("fire"), launch: on.has("launch"), dash: on.has("dash"),
    };
  }
}
