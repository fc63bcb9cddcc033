// What the page remembers, and what the user has chosen.

const historySeconds = 300, byteSeconds = 5;
export const eventsPerKind = 2000;

// absent stands for a chosen player who is not in the history shown.
export const absent = -1;

export const store = {
  // live is the history of the present connection, and held a copy of one while the display is held.
  live: null,
  held: null,
  // connected says that frames are arriving.
  connected: false,
  // choice is the chosen player's run, id and name, or null for all. See follow.
  choice: null,
  // member is that player's id in the history shown, or 0 for all.
  member: 0,
  view: "Graphs",
  type: "",
  span: 30,
  // end is the time at the right edge while held, and cursor the time being read.
  end: null,
  cursor: null,
};

let serial = 0;

// start begins a history. Each of its frames has Values for the whole, and a map from a member's id to its own.
export function start(hello) {
  store.live = {hello, frames: [], events: {}, eventsDropped: 0, bytes: [], names: new Map(), latest: null, before: null};
}

export function add(frame) {
  const {live} = store, members = new Map();
  for (const m of frame.Members ??= []) {
    live.names.set(m.ID, m.Name);
    if (m.Values) members.set(m.ID, Float32Array.from(m.Values, v => v ?? NaN));
  }
  live.frames.push({At: frame.At, Tick: frame.Tick, Values: frame.Values.map(v => v ?? NaN), members});
  while (live.frames[0].At < frame.At - historySeconds) live.frames.shift();
  for (const event of frame.Events ?? []) {
    const list = live.events[event.Refused && event.Kind === "command" ? "refused" : event.Kind] ??= [];
    if (list.push({...event, key: ++serial}) > eventsPerKind) list.shift();
  }
  live.eventsDropped += frame.EventsDropped;
  if (frame.BytesSpan > 0) live.bytes.push({At: frame.At, peer: frame.Query.Peer, span: frame.BytesSpan, counts: frame.Bytes ?? []});
  live.bytes = live.bytes.filter(b => b.At > frame.At - byteSeconds);
  live.before = live.latest;
  live.latest = frame;
}

export function hold(on) {
  const {live} = store;
  const events = Object.fromEntries(Object.entries(live.events).map(([kind, list]) => [kind, [...list]]));
  store.held = on && live.latest ? {...live, frames: [...live.frames], bytes: [...live.bytes], names: new Map(live.names), events} : null;
  store.end = store.held?.latest.At ?? null;
}

// shown is the history that the views draw from.
export const shown = () => store.held ?? store.live;

// current says that the ids on the display are those of the room as it is now.
export const current = () => shown().hello.Run === store.live.hello.Run;

// whyMissing explains a view that lacks its data, which the room gathers only while it is asked.
export function whyMissing(waiting) {
  if (store.held) return "This was not being gathered when the display was held. Turn Hold off to see it.";
  return store.connected ? waiting : "This was not being gathered when the connection was lost.";
}

export function choose(id) {
  store.choice = id ? {run: shown().hello.Run, id, name: shown().names.get(id)} : null;
  store.member = id;
}

// follow finds the chosen player. An id holds for one run only; in another, the name decides.
export function follow() {
  const {choice} = store, {hello, latest} = shown();
  if (!choice || choice.run === hello.Run) {
    store.member = choice?.id ?? 0;
    return;
  }
  const namesakes = latest.Members.filter(m => m.Name && m.Name === choice.name);
  if (namesakes.length === 1) choose(namesakes[0].ID);
  else store.member = absent;
}

export function timeRange() {
  const end = store.end ?? shown().latest.At;
  return [end - store.span, end];
}

export function nameOf(id) {
  if (id === absent) return store.choice.name || "The chosen player";
  const name = shown().names.get(id) ?? (id === store.member && store.choice.name);
  return name || `${shown().hello.Rollback ? "player" : "peer"} ${id}`;
}

export const linesOf = charts => charts.flatMap(chart => chart.Lines);

export const indexOf = key => linesOf(shown().hello.Each).findIndex(line => line.Key === key);

// worst is the highest of the values that are known.
export const worst = values => values.some(Number.isFinite) ? Math.max(...values.filter(Number.isFinite)) : NaN;

// recent is a member's mean over the last second, which is steady enough to sort by.
export function recent(id, index) {
  const values = shown().frames.slice(-4).map(f => f.members.get(id)?.[index]), known = values.filter(Number.isFinite);
  return Number.isFinite(values.at(-1)) ? known.reduce((a, b) => a + b, 0) / known.length : NaN;
}

// eventsOf returns the chosen member's events of some kinds, newest first.
export function eventsOf(...kinds) {
  const mine = e => !store.member || e.Peer === store.member || (e.Kind === "control" && !e.Peer);
  return kinds.flatMap(kind => shown().events[kind] ?? []).filter(mine).sort((a, b) => b.At - a.At || b.key - a.key);
}
