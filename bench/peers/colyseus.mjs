// Replicates a swarm with @colyseus/schema. The walkers of every tick come on standard
// input. It runs twice: with clients, which are checked on every tick, and then without,
// timed. Arguments: walkers, clients, view radius (0 is none), ticks of warm-up.
import { readFileSync } from "node:fs";
import { schema, t, Decoder, Encoder, StateView } from "@colyseus/schema";

const [count, clients, radius, warmUp] = process.argv.slice(2).map(Number);
const FIELDS = 6;
const trace = new Uint16Array(new Uint8Array(readFileSync(0)).buffer);
const frames = Array.from({ length: trace.length / FIELDS / count }, (_, tick) =>
  trace.subarray(tick * count * FIELDS, (tick + 1) * count * FIELDS));
const enter = (radius * 64) ** 2;
const leave = enter * 1.1 ** 2; // the same margin as Tickwire's

// The smallest types that hold each field.
const Walker = schema({
  x: t.uint16(), y: t.uint16(), heading: t.uint8(), health: t.uint8(), weapon: t.uint8(), crouch: t.boolean(),
}, "Walker");
const State = schema({ walkers: radius ? t.map(Walker).view() : t.map(Walker) }, "State");
Encoder.BUFFER_SIZE = 4 << 20;

// Listed beforehand, so that the timed loop touches only the walkers that a game would.
const changed = frames.map((frame, tick) => {
  const list = [];
  for (let n = 0; n < count; n++) {
    const differs = (value, field) => tick === 0 || value !== frames[tick - 1][n * FIELDS + field];
    if (frame.subarray(n * FIELDS, (n + 1) * FIELDS).some(differs)) list.push(n);
  }
  return list;
});

function assign(walker, frame, at) {
  walker.x = frame[at];
  walker.y = frame[at + 1];
  if (walker.heading !== frame[at + 2]) walker.heading = frame[at + 2];
  if (walker.health !== frame[at + 3]) walker.health = frame[at + 3];
  if (walker.weapon !== frame[at + 4]) walker.weapon = frame[at + 4];
  if (walker.crouch !== (frame[at + 5] === 1)) walker.crouch = frame[at + 5] === 1;
}

function distance(frame, a, b) {
  const x = frame[a * FIELDS] - frame[b * FIELDS], y = frame[a * FIELDS + 1] - frame[b * FIELDS + 1];
  return x * x + y * y;
}

// The library leaves interest to the game. A flat scan of typed arrays does it here.
function look(viewer, followed, walkers, frame) {
  const { view, sees } = viewer;
  for (let n = 0; n < count; n++) {
    const seen = +(distance(frame, n, followed) <= enter + sees[n] * (leave - enter));
    if (seen === sees[n]) continue;
    sees[n] = seen;
    if (seen) view.add(walkers[n]);
    else view.remove(walkers[n]);
  }
}

function check(state, followed, frame) {
  let held = 0;
  for (let n = 0; n < count; n++) {
    const w = state.walkers.get(String(n)), at = n * FIELDS, away = radius ? distance(frame, n, followed) : 0;
    const right = w === undefined ? away > enter : away <= leave && w.x === frame[at] && w.y === frame[at + 1] &&
      w.heading === frame[at + 2] && w.health === frame[at + 3] && w.weapon === frame[at + 4] && +w.crouch === frame[at + 5];
    if (!right) throw new Error(`client ${followed} has walker ${n} as ${JSON.stringify(w)}`);
    held += w !== undefined;
  }
  if (held !== state.walkers.size) throw new Error(`client ${followed} has walkers that do not exist`);
}

function serve(deliver) {
  const state = new State(), encoder = new Encoder(state);
  const walkers = Array.from({ length: count }, () => new Walker());
  walkers.forEach((walker, n) => state.walkers.set(String(n), walker));
  const viewers = Array.from({ length: clients }, () => ({ view: new StateView(), sees: new Uint8Array(count) }));
  let bytes = 0, looking = 0, began;
  frames.forEach((frame, tick) => {
    if (tick === warmUp) [bytes, looking, began] = [0, 0, process.cpuUsage()];
    for (const n of changed[tick]) assign(walkers[n], frame, n * FIELDS);
    const before = process.cpuUsage();
    if (radius) viewers.forEach((viewer, n) => look(viewer, n, walkers, frame));
    const looked = process.cpuUsage(before);
    looking += looked.user + looked.system;
    const cursor = { offset: 0 }, shared = encoder.encode(cursor), sharedEnd = cursor.offset;
    viewers.forEach(({ view }, n) => {
      const patch = radius ? encoder.encodeView(view, sharedEnd, cursor) : shared;
      bytes += patch.length;
      deliver?.(n, patch, frame);
    });
    encoder.discardChanges();
  });
  const { user, system } = process.cpuUsage(began), ticks = frames.length - warmUp;
  return { micros: (user + system) / ticks, interest: looking / ticks, bytes: bytes / ticks / clients };
}

const decoders = Array.from({ length: clients }, () => new Decoder(new State()));
const checked = serve((n, patch, frame) => {
  decoders[n].decode(patch);
  check(decoders[n].state, n, frame);
});
decoders.length = 0;
const timed = serve();
if (timed.bytes !== checked.bytes) throw new Error("the timed run did not send what the checked one sent");
console.log(JSON.stringify(timed));
