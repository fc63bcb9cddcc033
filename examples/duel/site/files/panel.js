// The side panel's controls. Each can be set from the address, as in ?rtt=200&bridge=off.
import { $, choice } from "./page.js";

const network = ["rtt", "jitter", "loss"].map($);

export class Panel {
  onChange = () => {};

  constructor(query) {
    const changed = () => {
      this.label();
      this.onChange();
    };
    // A whole spec, from the command line, stands until one of its sliders moves.
    this.spec = query.get("net");
    this.bridge = choice($("bridge"), query.get("bridge") ?? "settle", changed);
    this.reaction = choice($("reaction"), "45", changed);
    for (const input of document.querySelectorAll("aside input")) {
      if (input.type === "checkbox") input.checked = query.has(input.id);
      else input.value = query.get(input.id) ?? input.value;
      input.oninput = () => {
        if (network.includes(input)) this.spec = null;
        changed();
      };
    }
    // After a click, the space bar and the arrows belong to the game again.
    addEventListener("click", (e) => e.detail && setTimeout(() => document.activeElement.closest("#join, dialog") || document.activeElement.blur()));
    this.label();
  }

  label() {
    for (const slider of document.querySelectorAll("[type=range]")) {
      const overruled = this.spec !== null && network.includes(slider);
      slider.previousElementSibling.value = overruled ? "as --net" : slider.value < 0 ? "automatic" : (slider.value + slider.dataset.unit).replace(/^1 frames/, "1 frame");
    }
    $("explanation").textContent = $("bridge").querySelector("[aria-pressed=true]")?.title ?? "";
  }

  toggleBridge() {
    $("bridge").querySelector(this.bridge.value === "off" ? "[value=settle]" : "[value=off]").click();
  }

  tuning() {
    const [rtt, jitter, loss] = network.map((slider) => slider.value);
    return {
      net: this.spec ?? `rtt=${rtt}ms,jitter=${jitter}ms,loss=${loss}%`,
      delay: +$("delay").value, bridge: this.bridge.value, reaction: +this.reaction.value, autopilot: $("autopilot").checked,
    };
  }
}
