// The side panel: the simulated network, the switches and the figures.
const $ = (id) => document.getElementById(id);
const sliders = ["rtt", "jitter", "loss"].map($);
const presets = [...$("presets").children];
const transports = { webtransport: "WebTransport", websocket: "WebSocket" };
const ms = (seconds) => `${Math.round(seconds * 1000)} ms`;

export class Panel {
  history = [];

  constructor(query) {
    // A whole spec, as in ?net=awful, stands until a slider moves.
    this.spec = query.get("net") || null;
    for (const slider of sliders) slider.value = query.get(slider.id) ?? slider.value;
    this.label();
    // A click must not leave the space bar and the arrows with the panel.
    document.querySelector("aside").addEventListener("click", (e) => e.detail && setTimeout(() => document.activeElement.blur()));
  }

  net() {
    if (this.spec) return this.spec;
    const [rtt, jitter, loss] = sliders.map((slider) => +slider.value);
    return rtt || jitter || loss ? `rtt=${rtt}ms,jitter=${jitter}ms,loss=${loss}%` : "";
  }

  label() {
    for (const slider of sliders) slider.previousElementSibling.value = this.spec ? "as ?net" : slider.value + slider.dataset.unit;
    const chosen = this.spec ? "" : sliders.map((slider) => slider.value).join();
    for (const preset of presets) preset.classList.toggle("chosen", preset.dataset.net === chosen);
  }

  attach(game) {
    const apply = () => {
      this.spec = null;
      this.label();
      game.setNet(this.net());
    };
    for (const slider of sliders) slider.addEventListener("input", apply);
    for (const preset of presets) {
      preset.addEventListener("click", () => {
        preset.dataset.net.split(",").forEach((value, i) => sliders[i].value = value);
        apply();
      });
    }
    for (const [id, set] of [["prediction", game.setPrediction], ["interpolation", game.setInterpolation]]) {
      $(id).addEventListener("change", () => set($(id).checked));
      set($(id).checked);
    }
  }

  show(figures, now) {
    $("status").textContent = {
      connecting: "Connecting…", loading: "Joining…", reconnecting: "Reconnecting… A bot has your seat meanwhile.",
      closed: `Disconnected: ${figures.error}. Reload to join again.`,
    }[figures.state] ?? "";
    $("transport").textContent = transports[figures.transport] ?? figures.transport;

    this.history.push({ ...figures, now });
    if (this.history.length > 120) this.history.shift();
    const then = this.history.at(-9) ?? this.history[0];
    const rate = (name) => 1000 * Math.max(figures[name] - then[name], 0) / (now - then.now || Infinity);
    const rows = {
      "Round trip": ms(figures.rtt),
      "Packets lost": `${(100 * figures.loss).toFixed(1)}%`,
      "You run ahead by": ms(figures.lead),
      "Others are behind by": ms(figures.behind),
      "Corrections": `${rate("corrections").toFixed(1)} /s`,
      "Extrapolated frames": `${(100 * rate("extrapolated") / (rate("frames") || 1)).toFixed(1)}%`,
      "Down, up": `${(rate("bytesIn") / 1000).toFixed(1)}, ${(rate("bytesOut") / 1000).toFixed(1)} kB/s`,
      "Frames": `${Math.round(rate("frames"))} /s`,
    };
    $("figures").replaceChildren(...Object.entries(rows).flatMap(([name, value]) => [
      Object.assign(document.createElement("dt"), { textContent: name }),
      Object.assign(document.createElement("dd"), { textContent: value }),
    ]));
    this.plot();
  }

  plot() {
    const { width, height } = $("graph"), pen = $("graph").getContext("2d");
    const top = 1.2 * Math.max(0.1, ...this.history.map((sample) => sample.rtt));
    pen.clearRect(0, 0, width, height);
    pen.fillStyle = "#5fe3a1a0";
    this.history.forEach((sample, i) => pen.fillRect(width - 4 * (this.history.length - i), height, 3, -2 - height * sample.rtt / top));
  }
}
