// Reads the keyboard and the mouse. A press between two frames is kept for the next.
const bindings = {
  KeyW: "up", ArrowUp: "up", KeyS: "down", ArrowDown: "down", KeyA: "left", ArrowLeft: "left", KeyD: "right", ArrowRight: "right",
  Space: "dash", ShiftLeft: "dash", KeyE: "launch", Mouse0: "fire", Mouse2: "launch",
};

export class Controls {
  held = new Set();
  tapped = new Set();
  pointer = null;

  constructor(canvas, rules) {
    const press = (code) => {
      this.held.add(code);
      this.tapped.add(code);
    };
    addEventListener("keydown", (e) => {
      if (!bindings[e.code] || e.ctrlKey || e.metaKey || e.altKey || e.target.matches?.("#name, #say")) return;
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
  }

  take(me) {
    const on = new Set([...this.held, ...this.tapped].map((code) => bindings[code]));
    this.tapped.clear();
    return {
      x: on.has("right") - on.has("left"),
      y: on.has("down") - on.has("up"),
      aim: me && this.pointer ? Math.atan2(this.pointer.y - me.y, this.pointer.x - me.x) : 0,
      fire: on.has("fire"), launch: on.has("launch"), dash: on.has("dash"),
    };
  }
}
