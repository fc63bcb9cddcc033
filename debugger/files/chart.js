import {el, fill, format} from "./dom.js";
import {shown, store, timeRange} from "./store.js";

const averageSeconds = 3, left = 34;
const lineColours = ["first", "second"];

let palette = {};
export const forgetColours = () => palette = {};

// colour resolves one of the style sheet's colours, which a canvas cannot do itself.
export function colour(name) {
  if (!palette[name]) {
    const probe = document.body.appendChild(el("i"));
    probe.style.color = `var(--${name})`;
    palette[name] = getComputedStyle(probe).color;
    probe.remove();
  }
  return palette[name];
}

export function prepare(canvas) {
  const width = canvas.clientWidth, height = canvas.clientHeight, pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, {font: "10px system-ui, sans-serif", lineJoin: "round", textBaseline: "middle"});
  return {pen, width, height};
}

export function stroke(pen, name, points, {width = 1, alpha = 1, dash = []} = {}) {
  Object.assign(pen, {strokeStyle: colour(name), lineWidth: width, globalAlpha: alpha});
  pen.setLineDash(dash);
  pen.beginPath();
  let down = false;
  for (const [x, y] of points) {
    if (Number.isFinite(y)) pen[down ? "lineTo" : "moveTo"](x, y);
    down = Number.isFinite(y);
  }
  pen.stroke();
  pen.setLineDash([]);
  pen.globalAlpha = 1;
}

export function label(pen, text, x, y, align = "left", name = "quiet") {
  Object.assign(pen, {fillStyle: colour(name), textAlign: align});
  pen.fillText(text, x, y);
}

// timeAxis labels the foot of a canvas, and returns where a time falls on it.
export function timeAxis({pen, width, height}, from = left) {
  const [start, end] = timeRange(), now = shown().latest.At;
  const ago = t => now - t < 0.1 ? (store.held ? "held" : "now") : `−${format(now - t)} s`;
  label(pen, ago(start), from, height - 5);
  label(pen, ago((start + end) / 2), (from + width) / 2, height - 5, "center");
  label(pen, ago(end), width, height - 5, "right");
  return t => from + (t - start) / (end - start) * (width - from);
}

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 3, 4, 6, 8, 10].find(step => step * power >= value) * power;
}

function movingAverage(frames, values) {
  let first = 0, sum = 0, count = 0;
  const take = (value, sign) => Number.isFinite(value) && ([sum, count] = [sum + sign * value, count + sign]);
  return values.map((value, i) => {
    take(value, 1);
    while (frames[first].At <= frames[i].At - averageSeconds) take(values[first++], -1);
    return Number.isFinite(value) ? sum / count : NaN;
  });
}

// A Chart draws each line faintly, and its moving average over it.
export class Chart {
  // read gives a frame's value for each of the lines.
  constructor(spec, read, redraw) {
    Object.assign(this, {spec, read, readout: el("div.readout"), note: el("span.quiet")});
    this.canvas = el("canvas", {tabIndex: 0, role: "img", ariaLabel: `${spec.Title}. The arrow keys read earlier values.`});
    const claim = spec.Claim && el("span.tag.claim", {title: "Reported by the client, which could be lying"}, "client's claim");
    this.node = el("div.card", el("h3", {title: spec.Help}, spec.Title, claim, this.note), this.readout, this.canvas);
    const point = time => { store.cursor = time; redraw(); };
    this.canvas.onpointermove = e => point(timeRange()[0] + store.span * Math.max(e.offsetX - left, 0) / (this.canvas.clientWidth - left));
    this.canvas.onpointerleave = this.canvas.onblur = () => point(null);
    this.canvas.onkeydown = e => {
      const [start, end] = timeRange(), step = {ArrowLeft: -1, ArrowRight: 1}[e.key] * Math.max(store.span / 120, 0.25);
      if (step) point(Math.min(Math.max((store.cursor ?? end) + step, start), end));
    };
  }

  draw() {
    const {spec} = this, [start, end] = timeRange();
    const frames = shown().frames.filter(f => f.At >= start - averageSeconds && f.At <= end);
    const rows = frames.map(this.read);
    const lines = spec.Lines.map((_, i) => rows.map(row => row?.[i] ?? NaN));
    const averages = lines.map(values => movingAverage(frames, values));
    const at = store.cursor === null ? frames.length - 1 : frames.findLastIndex(f => f.At <= store.cursor + 0.125);
    fill(this.readout, spec.Lines.map((line, i) => {
      const value = el("b." + lineColours[i], format(lines[i][at]));
      value.dataset.key = line.Key;
      return el("span", value, ` ${spec.Unit} ${line.Label}`);
    }));
    const average = "avg " + averages.map(values => format(values[at])).join(" · ");
    this.note.textContent = store.cursor !== null && frames[at] ? `tick ${frames[at].Tick}` : average;

    const surface = prepare(this.canvas), {pen, width, height} = surface;
    const visible = lines.flatMap(values => values.filter((v, i) => Number.isFinite(v) && frames[i].At >= start));
    const least = Math.min(0, ...visible), high = roundUp(Math.max(spec.Floor, spec.Budget * 1.1, ...visible));
    const low = least < 0 ? -roundUp(Math.max(-least, high / 4)) : 0;
    const x = timeAxis(surface), y = v => 6 + (high - v) / (high - low) * (height - 22);
    for (const level of low < 0 ? [low, 0, high] : [0, high / 2, high]) {
      stroke(pen, "edge", [[left, y(level)], [width, y(level)]]);
      label(pen, Math.abs(level) >= 1e4 ? format(level / 1000) + "k" : format(level), left - 5, y(level), "right");
    }
    pen.beginPath();
    pen.rect(left, 0, width, height - 13);
    pen.clip();
    if (spec.Budget) {
      stroke(pen, "bad", [[left, y(spec.Budget)], [width, y(spec.Budget)]], {dash: [4, 3]});
      label(pen, `budget ${format(spec.Budget)} ${spec.Unit}`, left + 3, y(spec.Budget) + (y(spec.Budget) > 40 ? -7 : 8), "left", "bad");
    }
    for (const e of shown().events.control ?? []) {
      if (!e.Refused && (!store.member || !e.Peer || e.Peer === store.member)) stroke(pen, "quiet", [[x(e.At), 0], [x(e.At), height]], {dash: [2, 3]});
    }
    const points = values => values.map((v, i) => [x(frames[i].At), y(v)]);
    for (let i = lines.length - 1; i >= 0; i--) {
      stroke(pen, lineColours[i], points(lines[i]), {alpha: 0.35});
      stroke(pen, lineColours[i], points(averages[i]), {width: 1.8});
    }
    if (store.cursor !== null && frames[at]) stroke(pen, "ink", [[x(frames[at].At), 0], [x(frames[at].At), height]]);
  }
}
