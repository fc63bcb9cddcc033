// The game of server.go on a Colyseus server, with Colyseus's SDK as its clients. It uses the
// default transport, and the input buffers and fixed timestep that the Colyseus docs advise for
// server-authoritative movement. For production they advise the uWebSockets.js transport, which is
// not on npm and is not measured here. It speaks the lines that driver.go describes.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { schema, t } from "@colyseus/schema";

const RATE = 60, ROOM_SIZE = 8, SPEED = 20, MIDDLE = 512, PHASES = 16, LOOPBACK = "127.0.0.1";
const [command, , ...numbers] = process.argv.slice(2);
const lines = createInterface({ input: process.stdin }).on("close", () => process.exit());

async function serve() {
  process.env.NODE_ENV = "production";
  const { Room, defineRoom, defineServer } = await import("@colyseus/core");
  const { WebSocketTransport } = await import("@colyseus/ws-transport");
  const Stick = schema({ x: t.int8(), y: t.int8() }, "Stick");
  const Player = schema({ x: t.float32(), y: t.float32() }, "Player");
  const State = schema({ players: t.map(Player) }, "State");

  class Match extends Room {
    maxClients = ROOM_SIZE;
    patchRate = 1000 / RATE;
    state = new State();
    inputs = this.defineInput(Stick);

    onCreate() {
      this.setFixedTimestep(({ dt }) => {
        for (const [id, player] of this.state.players) {
          for (const stick of this.inputs.get(id)) {
            player.x += stick.x / 127 * SPEED * dt;
            player.y += stick.y / 127 * SPEED * dt;
          }
        }
      }, RATE);
    }

    onJoin(client) { this.state.players.set(client.sessionId, new Player({ x: MIDDLE, y: MIDDLE })); }
    onLeave(client) { this.state.players.delete(client.sessionId); }
  }

  const transport = new WebSocketTransport();
  await defineServer({ rooms: { match: defineRoom(Match) }, transport, greet: false }).listen(0, LOOPBACK);
  lines.on("line", (line) => {
    const { user, system } = process.cpuUsage();
    console.log(line === "time" ? 1000 * (user + system) : process.memoryUsage().heapUsed);
  });
  console.log(transport.server.address().port);
}

/** @param {number} port @param {number} count @param {number} warmUp @param {number} window */
async function play(port, count, warmUp, window) {
  const { Client } = await import("@colyseus/sdk");
  const inputs = [];
  let moves = 0;
  while (inputs.length < count) {
    const room = await new Client(`ws://${LOOPBACK}:${port}`).joinOrCreate("match");
    let seen = 0;
    room.onStateChange(({ players }) => {
      let sum = 0;
      for (const player of players.values()) sum += player.x + 1024 * player.y;
      if (players.size === ROOM_SIZE && sum !== seen) moves++;
      seen = sum;
    });
    inputs.push(room.input());
  }
  const slot = 1000 / RATE / PHASES, start = performance.now();
  const first = Math.floor(warmUp / slot), last = Math.floor((warmUp + window) / slot);
  for (let i = 0; i < last; i++) {
    const wait = start + i * slot - performance.now();
    if (wait > 0) await sleep(wait);
    if (i === first) {
      moves = 0;
      console.log("ready");
    }
    for (let n = i % PHASES; n < count; n += PHASES) {
      const angle = i * slot / 1000 + n;
      inputs[n].data.x = Math.trunc(127 * Math.cos(angle));
      inputs[n].data.y = Math.trunc(127 * Math.sin(angle));
      inputs[n].send();
    }
  }
  console.log("0" + " 0".repeat(moves));
}

await (command === "serve" ? serve() : play(...numbers.map(Number)));
