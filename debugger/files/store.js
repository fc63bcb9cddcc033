// What the page remembers, and what the user has chosen.

const historySeconds = 300, eventsPerKind = 2000, byteSeconds = 5;

export const store = {
  hello: null,
  // Each frame has Values for the whole, and a map from a member's id to its own.
  frames: [],
  events: {},
  eventsDropped: 0,
  bytes: [],
  names: new Map(),
  // held is a copy of the above, while the display is held.
  held: null,
  // member is the id of the one shown, or 0 for all.
  member: 0,
  span: 30,
  // end is the time at the right edge while held, and cursor the time being read.
  end: null,
  cursor: null,
};

let serial = 0;

export function start(hello) {
  Object.assign(store, {hello, frames: [], events: {}, eventsDropped: 0, bytes: [], names: new Map(), held: null, end: null});
}

export function add(frame) {
  const members = new Map();
  for (const m of frame.Members ??= []) {
    store.names.set(m.ID, m.Name);
    if (m.Values) members.set(m.ID, Float32Array.from(m.Values, v => v ?? NaN));
  }
  store.frames.push({At: frame.At, Tick: frame.Tick, Values: frame.Values.map(v => v ?? NaN), members});
  while (store.frames[0].At < frame.At - historySeconds) store.frames.shift();
  for (const event of frame.Events ?? []) {
    const list = store.events[event.Refused && event.Kind === "command" ? "refused" : event.Kind] ??= [];
    if (list.push({...event, key: ++serial}) > eventsPerKind) list.shift();
  }
  store.eventsDropped += frame.EventsDropped;
  if (frame.BytesSpan > 0) store.bytes.push({At: frame.At, span: frame.BytesSpan, counts: frame.Bytes ?? []});
  store.bytes = store.bytes.filter(b => b.At > frame.At - byteSeconds);
  store.before = store.latest;
  store.latest = frame;
}

export function hold(on) {
  const events = Object.fromEntries(Object.entries(store.events).map(([kind, list]) => [kind, [...list]]));
  store.held = on && store.latest ? {...store, frames: [...store.frames], bytes: [...store.bytes], events} : null;
  store.end = store.held?.latest.At ?? null;
}

// shown is what the views draw from.
export const shown = () => store.held ?? store;

export function timeRange() {
  const end = store.end ?? store.latest.At;
  return [end - store.span, end];
}

export const nameOf = id => store.names.get(id) || `${store.hello.Rollback ? "player" : "peer"} ${id}`;

export const linesOf = charts => charts.flatMap(chart => chart.Lines);

export const indexOf = key => linesOf(store.hello.Each).findIndex(line => line.Key === key);

// recent is a member's mean over the last second, which is steady enough to sort by.
export function recent(id, index) {
  const values = shown().frames.slice(-4).map(f => f.members.get(id)?.[index]).filter(Number.isFinite);
  return values.reduce((a, b) => a + b, 0) / values.length;
}

// eventsOf returns the chosen member's events of some kinds, newest first.
export function eventsOf(...kinds) {
  const mine = e => !store.member || e.Peer === store.member || (e.Kind === "control" && !e.Peer);
  return kinds.flatMap(kind => shown().events[kind] ?? []).filter(mine).sort((a, b) => b.At - a.At || b.key - a.key);
}
