// Plays the script of script_test.go, in Node or in a browser.
import {
  acceptMatch, ChangeKind, type Client, ClientStatus, connect, Gravity, Largest, openMatchmaker, RollbackStatus, TickwireError, Title, Wall, Weapon,
} from "./quest/index.js";

const lines: string[] = [];
const say = (...words: unknown[]): void => void lines.push(words.join(" "));
const nextFrame = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, 4));

function check(truth: boolean, what: string): void {
  if (!truth) throw new Error(`it is false that ${what}`);
}

async function failure(attempt: () => unknown): Promise<TickwireError> {
  try {
    await attempt();
  } catch (error) {
    if (error instanceof TickwireError) return error;
    throw error;
  }
  throw new Error(`${attempt} did not fail`);
}

async function until(client: Client, done: () => unknown): Promise<void> {
  for (client.update(); !done(); client.update()) {
    if (client.error) throw client.error;
    await nextFrame();
  }
}

async function settled<T>(client: Client, promise: Promise<T>): Promise<T> {
  let done = false;
  promise.then(() => (done = true), () => (done = true));
  await until(client, () => done);
  return promise;
}

async function playRoom(server: string, room: string): Promise<void> {
  const refusal = await failure(() => connect({ devServer: server, room }));
  say("refused", refusal.code === "refused", refusal.reason);
  const grant = await (await fetch(`${server}/tickwire/grant?room=${room}`, { method: "POST" })).json();
  const client = await connect(grant, { join: { name: "Åda ☃" } });
  say("welcome", client.welcome.text, client.welcome.seed, client.tickRate);
  say("constants", Title, Gravity, Largest);

  const events: string[] = [];
  let corrections = 0;
  let bullet = 0n;
  let changes = 0;
  client.onCorrection((c) => c.inputMissed || corrections++);
  client.players.onSpawn((_, p) => events.push(`spawn ${p.name}`));
  client.players.onChange(() => changes++);
  client.bullets.onSpawn((id) => (bullet = id));
  client.bullets.onDespawn((id) => events.push(`bullet gone ${id === bullet && id > 2n ** 53n}`));
  client.boom.onReceive((at) => events.push(`boom ${at.x} ${at.y}`));
  client.chat.onReceive((text) => events.push(`chat ${text}`));
  client.map.onChange((level) => events.push(`map ${level.name}`));
  client.ground.onChange((r) => r.width === 1 && events.push(`tile ${r.x} ${r.y}`));
  client.onChestsItemsChange((c) => events.push(`item ${c.key} ${ChangeKind[c.kind].toLowerCase()} ${c.before?.count ?? 0} ${c.after?.count ?? 0}`));
  client.onChestsLogChange((c) => events.push(`log ${c.key} ${c.after}`));
  client.chat.onReceive(() => check(false, "a removed handler is not run"))();
  await until(client, () => client.status === ClientStatus.Playing && client.players.mine && client.cursors.mine && client.chests.size === 1);
  await until(client, () => client.stats.inputMargin > 0);

  const me = client.players.mine!.id;
  let ahead = false;
  client.pad.set({ x: 1 });
  await until(client, () => {
    const latest = client.players.latest().get(me)!.x;
    ahead ||= client.players.get(me)!.x > latest;
    return latest === Wall;
  });
  client.pad.onStale((_, press) => client.pad.set(press));
  client.pad.set({ fire: true });
  await until(client, () => events.some((e) => e.startsWith("bullet")) && client.players.latest().get(me)!.shots === 1);
  client.chat.send("héllo");
  say("receipt", (await settled(client, client.trade.call({ wanted: new Map([["gem", 9], ["axe", 3]]) }))).join(","));
  const rejection = await failure(() => settled(client, client.trade.call({ wanted: new Map() })));
  say("rejected", rejection.code === "rejected", rejection.reason);
  const cursor = client.cursors.mine!;
  client.cursors.write(cursor.id, { ...cursor.state, x: 33 });
  say("written", client.cursors.get(cursor.id)?.x);
  await until(client, () => client.cursors.latest().get(cursor.id)?.x === 33 && client.score.value.round === 3 && events.includes("log 1 300"));

  for (const [id, p, owner] of client.players) say("player", id === me, owner === client.id, p.x, p.y, p.name, p.weapon === Weapon.Sword, ...p.slots, p.shots, p.class);
  for (const [, c] of client.chests) say("chest", ...[...c.items].map(([name, item]) => `${name}=${item.count}`), ...c.log, c.key, c.wait, c.weight);
  for (const [id, lamp] of client.lamps) say("lamp", lamp.x, lamp.y, client.boats.get(lamp.on)?.x, client.lamps.gliding(id));
  say("score", client.score.value.round, client.score.value.leader.name);
  say("map", client.map.value.name, ...client.map.value.rows);
  const tiles = client.ground.read({ x: 1, y: 0, width: 2, height: 2 }).map((tile) => tile.depth);
  say("ground", client.ground.width, ...tiles, client.ground.get(37, 20).depth, client.ground.has(2, 1), client.ground.has(-1, 0));
  for (const event of [...new Set(events)].sort()) say(event);
  say("predicted", ahead, changes > 0, "corrections", corrections);

  check((await failure(() => client.pad.set({ x: 300 }))).message.includes("x is 300"), "a number that does not fit is named");
  check((await failure(() => client.pad.set({}, 1))).code === "invalid", "a missing seat is refused");
  check((await failure(() => client.cursors.write(me, { x: 0, y: 0 }))).code === "forbidden", "another's entity cannot be written");
  client.chat.send("bye");
  await until(client, () => client.error);
  say("kicked", client.error?.code === "kicked", client.error?.reason);
  client.close();

  const again = await connect({ devServer: server, room }, { join: { name: "Bo" } });
  await until(again, () => again.players.mine);
  say("again", again.players.mine?.state.name);
  again.pad.set({ crash: true });
  check((await failure(() => until(again, () => false))).code === "panic", "a panic is an error");
  again.close();

  const closed = await connect({ devServer: server, room }, { join: { name: "Cy" } });
  const unanswered = closed.trade.call({ wanted: new Map() });
  closed.close();
  check((await failure(() => unanswered)).code === "left", "closing rejects a request");
  check((await failure(() => closed.chat.send("late"))).code !== "panic" && closed.status === ClientStatus.Closed, "a closed client refuses to send");
}

async function playMatch(server: string, pool: string): Promise<void> {
  const matchmaker = await openMatchmaker(`${server}/match`);
  say("unauthorized", (await failure(() => matchmaker.status())).code === "unauthorized");
  const login = await matchmaker.guest("Åda");
  check((await matchmaker.watch()).player.id === login.player.id, "the first status is the guest's");
  const gaveUp = await matchmaker.play({ pool: "alone" }, { signal: AbortSignal.timeout(100) }).catch((reason: Error) => reason.name);
  check(gaveUp === "TimeoutError", "waiting can be given up");
  const match = await matchmaker.play({ pool });
  check(match.created!.getFullYear() > 2000 && match.ended === undefined, "times are dates");
  const session = await acceptMatch((await matchmaker.access(match.id)).invitation!);
  let hash = 0n;
  session.onConfirm((f) => f.frame === 60 && (hash = f.hash));
  session.onEffect((e) => say("effect", e.kind, e.player, e.value));
  while (session.agreed <= 60) {
    session.update({ x: session.frame % 3 === 0 ? 0 : 1 });
    if (session.error) throw session.error;
    await nextFrame();
  }
  check(session.status === RollbackStatus.Playing || session.error?.code === "ended", "the session is playing");
  say("match", login.player.name, match.teams.length, session.players.length, session.view.current.pulls[session.player(0)]! > 0);
  say("hash", hash);
  session.close();
  matchmaker.close();
}

async function readCrowd(server: string): Promise<void> {
  const client = await connect({ devServer: server, room: "crowd" }, { join: { name: "reader" } });
  const times: number[] = [];
  await until(client, () => {
    const start = performance.now();
    let count = 0;
    for (const [, p] of client.crowd) if (p.x + p.y >= 0) count++;
    if (count === 1000) times.push(performance.now() - start);
    return times.length === 600;
  });
  client.close();
  say(Math.round(times.sort((a, b) => a - b)[60]! * 1e6));
}

export async function play(server: string, name: string): Promise<string> {
  if (name === "crowd") {
    await readCrowd(server);
  } else {
    await playRoom(server, name);
    await playMatch(server, name);
  }
  return lines.join("\n");
}
