import {colour, label, prepare, stroke, timeAxis} from "./chart.js";
import {bar, el, fill, format, plural, table} from "./dom.js";
import {eventList} from "./list.js";
import {eventsOf, nameOf, shown, store, timeRange} from "./store.js";

const lanes = 6, laneHeight = 22, laneStart = 130;

function differences(e, headings) {
  const rows = (e.Fields ?? []).map(f => el("tr", el("td.mono", f.Path), el("td.number.mono.claim", f.A), el("td.number.mono", f.B), el("td.number.mono.quiet", format(f.B - f.A))));
  return table(["Field", ...headings, ">Difference"], rows);
}

// byField ranks what was mispredicted in the time shown.
function byField(events) {
  const [start, end] = timeRange(), fields = new Map();
  for (const e of events.filter(e => e.At >= start && e.At <= end)) {
    for (const f of e.Fields ?? []) {
      const name = `${e.Name}.${f.Path}`;
      if (!fields.has(name)) fields.set(name, []);
      fields.get(name).push(e);
    }
  }
  return [...fields].sort((a, b) => b[1].length - a[1].length);
}

// drawTimeline returns a function that finds the event at a point.
function drawTimeline(canvas, fields, current) {
  canvas.style.height = Math.max(fields.length, 3) * laneHeight + 16 + "px";
  const surface = prepare(canvas), {pen, width} = surface, x = timeAxis(surface, laneStart);
  fields.forEach(([name, events], i) => {
    const y = (i + 0.5) * laneHeight;
    label(pen, name.length > 22 ? name.slice(0, 21) + "…" : name, laneStart - 8, y, "right", "ink");
    stroke(pen, "edge", [[laneStart, y], [width, y]]);
    for (const e of events) {
      pen.fillStyle = colour(e.InputMissed ? "second" : "claim");
      pen.fillRect(x(e.At) - 2, y - 5, 2, 10);
    }
    pen.fillStyle = colour("ink");
    if (events.includes(current)) pen.fillRect(x(current.At) - 2, y - 9, 2, 18);
  });
  return ({offsetX, offsetY}) => {
    const gap = e => Math.abs(x(e.At) - 1 - offsetX), events = fields[Math.floor(offsetY / laneHeight)]?.[1] ?? [];
    return events.filter(e => gap(e) <= 8).sort((a, b) => gap(a) - gap(b))[0];
  };
}

const fieldRows = kind => eventsOf(kind).flatMap(e => (e.Fields ?? [{}]).map(f => [e, f]));

export function corrections(redraw) {
  const cells = e => [el("td.wide.mono", `${e.Name}: ${(e.Fields ?? []).map(f => f.Path).join(", ")}`), el("td", e.InputMissed && el("span.tag.second", "input missed"))];
  const list = eventList({kinds: ["correction"], headings: ["What differed", ""], cells, empty: "No corrections have been reported."}, redraw);
  const detail = el("div.card.detail"), more = el("p.quiet"), canvas = el("canvas", {role: "img", ariaLabel: "Corrections over time, by field. The list has the same."});
  let markAt = () => undefined;
  canvas.onpointermove = e => canvas.style.cursor = markAt(e) ? "pointer" : "";
  canvas.onclick = e => markAt(e) && list.choose(markAt(e));
  const key = el("span.quiet", el("span.claim", "▮"), " mispredicted  ", el("span.second", "▮"), " after a missed input");
  return {
    nodes: [el("div.card", el("h3", "Timeline", el("span.tag.claim", "client's claim"), key), canvas, more), el("div.pair.fill", list.node, detail)],
    draw() {
      const events = eventsOf("correction"), allFields = byField(events), fields = allFields.slice(0, lanes), e = list.draw(events);
      markAt = drawTimeline(canvas, fields, e);
      more.textContent = allFields.length > lanes ? `These are the ${lanes} fields most often wrong, of ${allFields.length}. The list has all.` : "";
      const ranking = fields.map(([name, of]) => el("tr", el("td.mono.wide", name), el("td.number", format(of.length)), el("td", bar(of.length / fields[0][1].length, "claim"))));
      fill(detail, e ? [
        el("h3", `${e.Name} ${e.Entity}, on tick ${e.Tick}`, el("span.quiet", nameOf(e.Peer))),
        el("p.quiet", e.InputMissed
          ? "This player's input came too late and the server ran a guess, or the link was down for long enough that it may have. Look at the loss, the jitter and the input margin."
          : "The inputs were on time, so the server did something that the client did not: a server-only rule, another player's doing, or a step that differs."),
        differences(e, [">Predicted", ">Server"]),
        ranking.length && table(["Most often wrong", ">Times", ""], ranking),
        shown().eventsDropped && el("p.quiet", "This is a sample, as events came faster than they are reported. The graphs count them all."),
      ] : el("p.empty", "A correction's fields will show here."));
    },
    rows: () => [["seconds", "tick", "peer", "player", "type", "entity", "input_missed", "field", "claimed_predicted", "claimed_server"],
      ...fieldRows("correction").map(([e, f]) => [e.At, e.Tick, e.Peer, e.Player, e.Name, e.Entity, e.InputMissed, f.Path, f.A, f.B])],
  };
}

export function desyncs(redraw) {
  const cells = e => [el("td.wide.mono", (e.Fields ?? []).map(f => f.Path).join(", "))];
  const list = eventList({kinds: ["desync"], headings: ["What differed"], cells, empty: "No desyncs have been found."}, redraw), detail = el("div.card.detail");
  return {
    nodes: [el("div.pair.fill", list.node, detail)],
    draw() {
      const e = list.draw(eventsOf("desync"));
      fill(detail, e ? [el("h3", `Desync on frame ${e.Tick}`, el("span.quiet", e.Detail)), differences(e, [">Here", ">There"])] : el("p.empty", "A desync's fields will show here."));
    },
    rows: () => [["frame", "player", "field", "here", "there"], ...fieldRows("desync").map(([e, f]) => [e.Tick, nameOf(e.Peer), f.Path, f.A, f.B])],
  };
}

const distance = (a, b) => Math.hypot(...a.map((v, i) => v - b[i]));
const disagreement = e => Math.max(...(e.Targets ?? []).filter(t => t.Claimed).map(t => distance(t.Drawn, t.Tested)));

// drawShot looks along the axis on which the positions differ least.
function drawShot(canvas, e) {
  const {pen, width, height} = prepare(canvas), targets = e.Targets ?? [];
  const points = [e.From, ...targets.flatMap(t => [t.Tested, t.Present])];
  const low = [0, 1, 2].map(i => Math.min(...points.map(p => p[i]))), size = low.map((v, i) => Math.max(...points.map(p => p[i])) - v);
  const [a, b] = [0, 1, 2].filter(i => i !== size.lastIndexOf(Math.min(...size)));
  const scale = Math.min((width - 90) / (size[a] || 1), (height - 44) / (size[b] || 1));
  const place = p => [width / 2 + (p[a] - low[a] - size[a] / 2) * scale, height / 2 + (p[b] - low[b] - size[b] / 2) * scale];
  const dot = (p, radius, name, paint) => {
    Object.assign(pen, {fillStyle: colour(name), strokeStyle: colour(name), lineWidth: 1.5});
    pen.beginPath();
    pen.arc(...place(p), radius, 0, 7);
    pen[paint]();
  };
  for (const t of targets) {
    stroke(pen, "quiet", [place(t.Tested), place(t.Present)]);
    dot(t.Present, 2.5, "quiet", "fill");
    dot(t.Tested, 4, "first", "fill");
    if (t.Claimed) dot(t.Drawn, 7.5, "claim", "stroke");
    label(pen, t.ID, place(t.Tested)[0], place(t.Tested)[1] - 15, "center");
  }
  dot(e.From, 5, "second", "fill");
}

export function shots(redraw) {
  const head = el("div"), foot = el("div"), canvas = el("canvas.map", {role: "img", ariaLabel: "The shot from above; the table has the same positions"});
  const key = el("p.quiet", el("span.second", "●"), " shooter  ", el("span.first", "●"), " tested  ", el("span.claim", "○"), " drawn, as the client claims  • where it really was");
  const position = p => p.slice(0, p[2] ? 3 : 2).map(v => v.toFixed(2)).join(", ");
  const verdict = gap => gap < 0 ? el("span.quiet", "not reported") : gap < 1e-3 ? el("span.tag.good", "the same") : el("span.tag.bad", `${+gap.toPrecision(2)} apart`);
  const cells = e => [el("td.wide.mono", e.Name), el("td.number" + (e.Detail ? ".bad" : ""), {title: e.Detail}, e.Rewound.toFixed(1)), el("td", verdict(disagreement(e)))];
  const list = eventList({kinds: ["shot"], headings: ["At", ">Ticks back", "Drawn, tested"], cells, empty: "No shots yet. A shot is a rule's call of Seen."}, redraw);
  return {
    nodes: [el("div.pair.fill", list.node, el("div.card.detail", head, canvas, key, foot))],
    draw() {
      const e = list.draw(eventsOf("shot"));
      canvas.hidden = key.hidden = !e;
      fill(head, e ? el("h3", `${nameOf(e.Peer)} fired on tick ${e.Tick}`, el("span.quiet", `rewound ${e.Rewound.toFixed(1)} ticks`), e.Detail && el("span.tag.bad", {title: e.Detail}, "at the limit")) : el("p.empty", "What a shooter drew will show here, beside what the server tested."));
      fill(foot, e && table(["Nearest", ">Tested", ">Drawn (claim)", ">Since moved"], (e.Targets ?? []).map(t => el("tr", el("td.mono", t.ID),
        el("td.number.mono", position(t.Tested)), el("td.number.mono.claim", t.Claimed ? position(t.Drawn) : "–"), el("td.number.mono.quiet", format(distance(t.Tested, t.Present)))))));
      if (e) drawShot(canvas, e);
    },
    rows: () => [["seconds", "tick", "peer", "player", "type", "ticks_back", "entity", ...["tested", "present", "claimed_drawn"].flatMap(p => ["x", "y", "z"].map(axis => `${p}_${axis}`))],
      ...eventsOf("shot").flatMap(e => (e.Targets ?? []).map(t => [e.At, e.Tick, e.Peer, e.Player, e.Name, e.Rewound, t.ID, ...t.Tested, ...t.Present, ...t.Claimed ? t.Drawn : ["", "", ""]]))],
  };
}

const logKinds = {command: ["Commands", "first"], refused: ["Refused", "bad"], violation: ["Guard's findings", "second"], control: ["Controls", "claim"]};

const logCells = e => [
  el("td", el("span.tag." + logKinds[e.Refused ? "refused" : e.Kind][1], e.Refused ? "refused" : e.Kind)), el("td.mono", e.Name),
  el("td.wide.wrap.mono", e.Kind === "control" && e.Name.startsWith("net") && (e.Peer ? nameOf(e.Peer) : "everyone") + ": ", e.Detail, e.Refused && el("span.bad", " " + e.Refused)),
];

export function log(redraw) {
  const empty = "Nothing yet. Commands from clients show here, with those refused and guard's findings.";
  const list = eventList({kinds: Object.keys(logKinds), headings: ["", "Name", "Content"], cells: logCells, empty}, redraw), note = el("span.quiet"), boxes = {};
  const refilter = () => list.choose(null);
  const search = el("input", {type: "search", placeholder: "Search", ariaLabel: "Search the log", oninput: refilter});
  const filters = Object.entries(logKinds).map(([kind, [text]]) => el("label", boxes[kind] = el("input", {type: "checkbox", checked: true, onchange: refilter}), ` ${text}  `));
  list.node.classList.add("fill");
  const events = () => eventsOf(...Object.keys(boxes).filter(kind => boxes[kind].checked))
    .filter(e => `${e.Player} ${e.Name} ${e.Detail}`.toLowerCase().includes(search.value.toLowerCase()));
  return {
    nodes: [el("div.row", search, filters, note), list.node],
    draw() {
      list.draw(events());
      note.textContent = shown().eventsDropped ? `${plural(shown().eventsDropped, "event")} left out of this or another view, over the rate limits` : "";
    },
    rows: () => [["seconds", "tick", "peer", "player", "kind", "name", "content", "refused"], ...events().map(e => [e.At, e.Tick, e.Peer, e.Player, e.Kind, e.Name, e.Detail, e.Refused])],
  };
}
