import {Chart} from "./chart.js";
import {bar, el, fill, format, table} from "./dom.js";
import {indexOf, linesOf, nameOf, shown, store} from "./store.js";

// These figures of the clients are also drawn for the room, as their median and worst.
const spreads = ["rtt_ms", "down_loss_percent", "claimed_corrections_per_second"];

function charts(specs, valuesOf, redraw) {
  let next = 0;
  return specs.map(spec => {
    const from = next, to = next += spec.Lines.length;
    return new Chart(spec, frame => valuesOf(frame)?.slice(from, to), redraw);
  });
}

function spread(key, redraw) {
  const spec = store.hello.Each.find(chart => chart.Lines[0].Key === key), index = indexOf(key);
  const lines = ["median", "worst"].map(Label => ({Key: `${Label}_${key}`, Label}));
  const read = frame => {
    const values = Float32Array.from(frame.members.values(), v => v[index]).filter(Number.isFinite).sort();
    return [values[(values.length - 1) >> 1], values.at(-1)];
  };
  return new Chart({...spec, Title: `${spec.Title} ${spec.Lines[0].Label}`, Lines: lines}, frame => frame[key] ??= read(frame), redraw);
}

function depths(counts) {
  const most = Math.max(1, ...counts), deepest = Math.max(counts.findLastIndex(n => n > 0), 1);
  const rows = counts.slice(1, deepest + 1).map((n, i) => el("tr", el("td.number", i + 1), el("td.number", format(n)), el("td", bar(n / most, "first"))));
  return [el("h3", "Rollbacks by depth", el("span.quiet", "since the start")), table([">Frames", ">Rollbacks", ""], rows)];
}

export function graphs(redraw) {
  const {Whole, Each, Rollback} = store.hello, id = store.member;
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
      const keys = linesOf(id ? Each : Whole).map(line => line.Key), who = id ? [id, nameOf(id)] : [];
      const rows = shown().frames.map(f => [f, id ? f.members.get(id) : f.Values]).filter(([, values]) => values);
      return [["seconds", "tick", ...id ? ["peer", "player"] : [], ...keys], ...rows.map(([f, values]) => [f.At, f.Tick, ...who, ...values])];
    },
  };
}
