import {Chart} from "./chart.js";
import {bar, el, fill, format, table} from "./dom.js";
import {indexOf, linesOf, nameOf, shown, store, worst} from "./store.js";

// These figures of the clients are also drawn for the room, as their median and worst.
const spreads = ["rtt_ms", "loss_percent", "claimed_corrections_per_second"];

function charts(specs, valuesOf, redraw) {
  let next = 0;
  return specs.map(spec => {
    const from = next, to = next += spec.Lines.length;
    return new Chart(spec, frame => valuesOf(frame)?.slice(from, to), redraw);
  });
}

// spread takes the worse direction of a figure that has two.
function spread(key, redraw) {
  const spec = shown().hello.Each.find(chart => [key, "down_" + key].includes(chart.Lines[0].Key)), indexes = spec.Lines.map(line => indexOf(line.Key));
  const lines = ["median", "worst"].map(Label => ({Key: `${Label}_${key}`, Label}));
  const read = frame => {
    const values = Float32Array.from(frame.members.values(), v => worst(indexes.map(index => v[index]))).filter(Number.isFinite).sort();
    return [values[(values.length - 1) >> 1] ?? NaN, values.at(-1) ?? NaN];
  };
  return new Chart({...spec, Title: spec.Title + (indexes.length > 1 ? ", the worse way" : ""), Lines: lines}, frame => frame[key] ??= read(frame), redraw);
}

function depths(counts) {
  const most = Math.max(1, ...counts), deepest = Math.max(counts.findLastIndex(n => n > 0), 1);
  const rows = counts.slice(1, deepest + 1).map((n, i) => el("tr", el("td.number", i + 1), el("td.number", format(n)), el("td", bar(n / most, "first"))));
  return [el("h3", "Rollbacks by depth", el("span.quiet", "since the start")), table([">Frames", ">Rollbacks", ""], rows)];
}

export function graphs(redraw) {
  const {Whole, Each, Rollback} = shown().hello, id = store.member;
  const all = id ? charts(Each, frame => frame.members.get(id), redraw) : charts(Whole, frame => frame.Values, redraw);
  if (!id && !Rollback) all.splice(3, 0, ...spreads.map(key => spread(key, redraw)));
  if (all.length <= 9 && !Rollback) for (const chart of all) chart.canvas.className = "tall";
  const histogram = Rollback && !id && el("div.card");
  return {
    nodes: [el("div.grid", all.map(chart => chart.node), histogram)],
    draw() {
      for (const chart of all) chart.draw();
      if (histogram) fill(histogram, depths(shown().latest.Depths));
    },
    rows() {
      const keys = linesOf(all.map(chart => chart.spec)).map(line => line.Key), who = id ? [id, nameOf(id)] : [];
      const rows = shown().frames.filter(f => !id || f.members.has(id)).map(f => [f.At, f.Tick, ...who, ...all.flatMap(chart => [...chart.read(f)])]);
      return [["seconds", "tick", ...id ? ["peer", "player"] : [], ...keys], ...rows];
    },
  };
}
