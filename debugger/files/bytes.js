import {bar, el, fill, format, table} from "./dom.js";
import {shown, store, whyMissing} from "./store.js";

const counted = () => shown().bytes.filter(b => b.peer === store.member);
const countedSeconds = () => counted().reduce((sum, b) => sum + b.span, 0);

// tree sums one direction by group, declaration and field, in bytes a second.
function tree(up) {
  const node = () => ({bytes: 0, count: 0, children: new Map()}), root = node();
  const seconds = countedSeconds();
  for (const c of counted().flatMap(b => b.counts).filter(c => c.Up === up)) {
    let at = root;
    at.bytes += c.Bytes / seconds;
    [c.Group, c.Name, c.Field].filter(Boolean).forEach((name, depth) => {
      if (!at.children.has(name)) at.children.set(name, node());
      at = at.children.get(name);
      at.bytes += c.Bytes / seconds;
      if (depth === 1) at.count += c.Count / seconds;
    });
  }
  return root;
}

function* walk(node, path = []) {
  for (const [name, child] of [...node.children].sort((a, b) => b[1].bytes - a[1].bytes)) {
    yield [[...path, name], child];
    yield* walk(child, [...path, name]);
  }
}

const hintsOf = name => Object.hasOwn(shown().hello.Hints, name) ? shown().hello.Hints[name] : {};

function hint([group, name, field]) {
  if (field) return Object.hasOwn(hintsOf(name), field) ? hintsOf(name)[field] : "";
  const names = group === "inputs" && name ? shown().hello.Inputs ?? [] : group !== "entities" && name ? [name] : [];
  const loose = names.flatMap(name => Object.keys(hintsOf(name)));
  return loose.length ? "no range or step: " + loose.join(", ") : "";
}

function panel(up) {
  const root = tree(up), colour = up ? "second" : "first";
  const rows = [...walk(root)].filter(([, node]) => node.bytes >= 0.05).map(([path, node]) => {
    const advice = hint(path), name = path.at(-1), share = node.bytes / root.bytes;
    return el(`tr.depth${path.length - 1}`,
      el("td.wide.wrap", name[0] === "(" ? el("span.quiet", name.slice(1, -1)) : name, " ", advice && el("span.tag.second", {title: advice}, advice.split(": ").at(-2))),
      el("td.number.quiet", node.count ? format(node.count) : ""),
      el("td.number", format(node.bytes)),
      el("td.number", (share * 100).toFixed(1) + "%"),
      el("td", bar(share, colour)));
  });
  return [
    el("h3", up ? "Up, from the client" : "Down, to the client", store.member ? "" : "s", countedSeconds() > 0 && el("span.quiet", `mean of ${format(countedSeconds())} s`)),
    el("div.readout", el("span", el("b." + colour, format(root.bytes / 1000 || NaN)), " kB/s")),
    rows.length ? table(["Part", ">Count/s", ">Bytes/s", ">Share", ""], rows, "plain") : el("p.empty", counted().length ? "No traffic." : whyMissing("Counting…")),
  ];
}

export function bytes() {
  const down = el("div.card"), up = el("div.card");
  return {
    nodes: [el("div.pair", down, up)],
    query: () => ({Bytes: true}),
    draw() {
      fill(down, panel(false));
      fill(up, panel(true));
    },
    rows: () => [["direction", "group", "name", "field", "bytes_per_second", "hint"], ...[false, true].flatMap(up =>
      [...walk(tree(up))].filter(([, node]) => !node.children.size).map(([path, node]) => [up ? "up" : "down", path[0], path[1], path[2], node.bytes, hint(path)]))],
  };
}
