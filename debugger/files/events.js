import {colour, label, prepare, stroke, timeAxis} from "./chart.js";
import {bar, el, fill, format, plural, table} from "./dom.js";
import {eventsOf, nameOf, shown, store, timeRange} from "./store.js";

const listed = 150;

const ago = e => el("td.number.quiet", format(Math.max(Math.round(shown().latest.At - e.At), 0)) + " s");
const lead = e => [ago(e), el("td.number.mono", e.Tick), el("td", e.Kind === "control" ? e.Player : e.Peer ? nameOf(e.Peer) : "")];
const leadHeadings = [">Ago", ">Tick", "Player"];

// picker is a list of events, of which the user may choose one. Otherwise it is the newest.
function picker(redraw) {
  const node = el("div.card.flush", {tabIndex: 0, ariaLabel: "Events. The arrow keys choose one, and Escape follows the newest."});
  let events = [], chosen = null;
  const choose = event => { chosen = event; redraw(); };
  node.onpointerdown = e => choose(events.find(event => event.key === +e.target.closest("tr")?.dataset.key) ?? chosen);
  node.onkeydown = e => {
    const step = {ArrowDown: 1, ArrowUp: -1}[e.key];
    if (e.key === "Escape") choose(null);
    if (!step) return;
    e.preventDefault();
    choose(events[Math.max(events.indexOf(chosen), 0) + step] ?? chosen);
    requestAnimationFrame(() => node.querySelector(".chosen")?.scrollIntoView({block: "nearest"}));
  };
  return {node, draw(all, headings, cells, empty) {
    // The list stands still while one is chosen.
    if (!chosen) events = all.slice(0, listed);
    const current = chosen ?? events[0];
    const rows = events.map(e => {
      const row = el(e === current ? "tr.chosen" : "tr", lead(e), cells(e));
      row.dataset.key = e.key;
      return row;
    });
    const resume = chosen && el("p.empty", "The list is held. Press Escape to follow the newest again.");
    fill(node, rows.length ? table([...leadHeadings, ...headings], rows) : el("p.empty", empty), resume);
    return current;
  }};
}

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
  return [...fields].sort((a, b) => b[1].length - a[1].length).slice(0, 6);
}

function drawTimeline(canvas, fields, current) {
  const lane = 22, from = 130;
  canvas.style.height = Math.max(fields.length, 3) * lane + 16 + "px";
  const surface = prepare(canvas), {pen, width} = surface, x = timeAxis(surface, from);
  fields.forEach(([name, events], i) => {
    const y = (i + 0.5) * lane;
    label(pen, name.length > 22 ? name.slice(0, 21) + "…" : name, from - 8, y, "right", "ink");
    stroke(pen, "edge", [[from, y], [width, y]]);
    for (const e of events) {
      pen.fillStyle = colour(e === current ? "ink" : e.InputMissed ? "second" : "claim");
      pen.fillRect(x(e.At) - 2, y - 5, 2, 10);
    }
  });
}

const fieldRows = kind => eventsOf(kind).flatMap(e => (e.Fields ?? [{}]).map(f => [e, f]));

export function corrections(redraw) {
  const list = picker(redraw), detail = el("div.card.detail"), canvas = el("canvas", {role: "img", ariaLabel: "Corrections over time, by field"});
  const key = el("span.quiet", el("span.claim", "▮"), " mispredicted  ", el("span.second", "▮"), " after a missed input");
  return {
    nodes: [el("div.card", el("h3", "Timeline", el("span.tag.claim", "client's claim"), key), canvas), el("div.pair.fill", list.node, detail)],
    draw() {
      const events = eventsOf("correction"), fields = byField(events);
      const cells = e => [el("td.wide.mono", `${e.Name}: ${(e.Fields ?? []).map(f => f.Path).join(", ")}`), el("td", e.InputMissed && el("span.tag.second", "input missed"))];
      const e = list.draw(events, ["What differed", ""], cells, "No corrections. Every prediction has been right since the page opened.");
      drawTimeline(canvas, fields, e);
      const ranking = fields.map(([name, of]) => el("tr", el("td.mono.wide", name), el("td.number", format(of.length)), el("td", bar(of.length / fields[0][1].length, "claim"))));
      fill(detail, e ? [
        el("h3", `${e.Name} ${e.Entity}, on tick ${e.Tick}`, el("span.quiet", nameOf(e.Peer))),
        el("p.quiet", e.InputMissed
          ? "This player's input came too late, so the server ran a guess. Look at the loss, the jitter and the input margin."
          : "The inputs were on time, so the server did something that the client did not: a server-only rule, another player's doing, or a step that differs."),
        differences(e, [">Predicted", ">Server"]),
        ranking.length && table(["Most often wrong", ">Times", ""], ranking),
        store.eventsDropped && el("p.quiet", "This is a sample, as events came faster than they are reported. The graphs count them all."),
      ] : el("p.empty", "A correction's fields will show here."));
    },
    rows: () => [["seconds", "tick", "peer", "player", "type", "entity", "input_missed", "field", "claimed_predicted", "claimed_server"],
      ...fieldRows("correction").map(([e, f]) => [e.At, e.Tick, e.Peer, e.Player, e.Name, e.Entity, e.InputMissed, f.Path, f.A, f.B])],
  };
}

export function desyncs(redraw) {
  const list = picker(redraw), detail = el("div.card.detail");
  return {
    nodes: [el("div.pair.fill", list.node, detail)],
    draw() {
      const e = list.draw(eventsOf("desync"), ["What differed"], e => el("td.wide.mono", (e.Fields ?? []).map(f => f.Path).join(", ")), "No desyncs. The nodes' states have agreed so far.");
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
  const list = picker(redraw), head = el("div"), foot = el("div"), canvas = el("canvas.map", {role: "img", ariaLabel: "The shot from above; the table has the same positions"});
  const key = el("p.quiet", el("span.second", "●"), " shooter  ", el("span.first", "●"), " tested  ", el("span.claim", "○"), " drawn, as the client claims  • where it really was");
  const position = p => p.slice(0, p[2] ? 3 : 2).map(v => v.toFixed(2)).join(", ");
  const verdict = gap => gap < 0 ? el("span.quiet", "not reported") : gap < 1e-3 ? el("span.tag.good", "the same") : el("span.tag.bad", `${+gap.toPrecision(2)} apart`);
  return {
    nodes: [el("div.pair.fill", list.node, el("div.card.detail", head, canvas, key, foot))],
    draw() {
      const cells = e => [el("td.wide.mono", e.Name), el("td.number" + (e.Detail ? ".bad" : ""), {title: e.Detail}, e.Rewound.toFixed(1)), el("td", verdict(disagreement(e)))];
      const e = list.draw(eventsOf("shot"), ["At", ">Ticks back", "Drawn, tested"], cells, "No shots yet. A shot is a rule's call of Seen.");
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

export function log(redraw) {
  const body = el("div.card.flush.fill", {tabIndex: 0, ariaLabel: "The log"}), note = el("span.quiet"), boxes = {};
  const search = el("input", {type: "search", placeholder: "Search", ariaLabel: "Search the log", oninput: redraw});
  const filters = Object.entries(logKinds).map(([kind, [text]]) => el("label", boxes[kind] = el("input", {type: "checkbox", checked: true, onchange: redraw}), ` ${text}  `));
  const events = () => eventsOf(...Object.keys(boxes).filter(kind => boxes[kind].checked))
    .filter(e => `${e.Player} ${e.Name} ${e.Detail}`.toLowerCase().includes(search.value.toLowerCase()));
  return {
    nodes: [el("div.row", search, filters, note), body],
    draw() {
      const rows = events().slice(0, listed).map(e => el("tr", lead(e),
        el("td", el("span.tag." + logKinds[e.Refused ? "refused" : e.Kind][1], e.Refused ? "refused" : e.Kind)), el("td.mono", e.Name),
        el("td.wide.wrap.mono", e.Kind === "control" && e.Name === "net" && (e.Peer ? nameOf(e.Peer) : "everyone") + ": ", e.Detail, e.Refused && el("span.bad", " " + e.Refused))));
      fill(body, rows.length ? table([...leadHeadings, "", "Name", "Content"], rows) : el("p.empty", "Nothing yet. Commands from clients show here, with those refused and guard's findings."));
      note.textContent = store.eventsDropped ? `${plural(store.eventsDropped, "event")} left out, over the rate limits` : "";
    },
    rows: () => [["seconds", "tick", "peer", "player", "kind", "name", "content", "refused"], ...events().map(e => [e.At, e.Tick, e.Peer, e.Player, e.Kind, e.Name, e.Detail, e.Refused])],
  };
}
