// Sticks and buttons on a touch screen. Each follows its own finger, so several work at once.

// The pixels from a stick's middle at which it is fully leant.
const reach = 40;

/**
 * Keeps a finger on the element that it came down on, wherever it slides, until it lifts.
 * @param {HTMLElement} element
 * @param {{ down: (e: PointerEvent) => void, move?: (e: PointerEvent) => void, up: () => void }} on
 */
function follow(element, on) {
  /** @type {number | undefined} */
  let finger;
  element.addEventListener("pointerdown", (e) => {
    finger = e.pointerId;
    element.setPointerCapture(finger);
    on.down(e);
  });
  element.addEventListener("pointermove", (e) => e.pointerId === finger && on.move?.(e));
  /** @param {PointerEvent} e */
  const lift = (e) => {
    if (e.pointerId !== finger) return;
    finger = undefined;
    on.up();
  };
  element.addEventListener("pointerup", lift);
  element.addEventListener("pointercancel", lift);
  element.addEventListener("contextmenu", (e) => e.preventDefault()); // which a long press opens
}

/**
 * @param {HTMLElement} pad whose child is its knob
 * @param {(x: number, y: number) => void} leant gets a point in the unit circle, with y downward, and 0, 0 on release
 */
export function watchStick(pad, leant) {
  const knob = /** @type {HTMLElement} */ (pad.firstElementChild);
  /** @param {number} x @param {number} y */
  const lean = (x, y) => {
    const over = Math.max(1, Math.hypot(x, y));
    knob.style.translate = `${reach * x / over}px ${reach * y / over}px`;
    leant(x / over, y / over);
  };
  /** @param {PointerEvent} e */
  const move = (e) => {
    const box = pad.getBoundingClientRect();
    lean((e.clientX - box.left - box.width / 2) / reach, (e.clientY - box.top - box.height / 2) / reach);
  };
  follow(pad, { down: move, move, up: () => lean(0, 0) });
}

/**
 * Makes each button with a data-key act as that key.
 * @param {(code: string) => void} press
 * @param {(code: string) => void} release
 */
export function watchButtons(press, release) {
  for (const button of document.querySelectorAll("button")) {
    const code = button.dataset.key;
    if (code) follow(button, { down: () => press(code), up: () => release(code) });
  }
}
