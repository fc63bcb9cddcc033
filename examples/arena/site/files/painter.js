// Paints a frame. The Go program has already decided where everything is.
const colours = ["#4cc2ff", "#ff9549"];
const turn = 2 * Math.PI;
const lifetimes = { shot: 220, blast: 420, mark: 900, spark: 450 };

export class Painter {
  map = { walls: [], goals: [] };
  effects = [];
  health = new Map();
  ballTrail = [];
  hurtAt = -Infinity;
  paintedAt = 0;
  floor = document.createElement("canvas");

  constructor(canvas, rules) {
    Object.assign(this, { canvas, rules, pen: canvas.getContext("2d", { alpha: false }) });
    new ResizeObserver(() => this.stale = true).observe(canvas);
  }

  take(event, now) {
    if (event.kind === "map") Object.assign(this, { map: event, stale: true });
    if (!lifetimes[event.kind]) return;
    this.effects.push({ ...event, born: now });
    if (event.kind === "blast") this.burst(event, "#ffd27a", 14, 90, now);
    if (event.kind === "shot") {
      const end = { x: event.x + Math.cos(event.angle) * event.length, y: event.y + Math.sin(event.angle) * event.length };
      this.burst(end, event.hit ? "#fff" : colours[event.team], event.hit ? 8 : 3, 30, now);
    }
  }

  burst({ x, y }, colour, count, reach, born) {
    for (let i = 0; i < count; i++) {
      this.effects.push({ kind: "spark", x, y, colour, born, angle: Math.random() * turn, reach: reach * (0.4 + Math.random()) });
    }
  }

  paint(scene, now, { ghost, names }) {
    const { pen, rules } = this, { me } = scene;
    if (this.stale) this.prepare();
    // After a killcam, or before one, what it remembers is out of date.
    if (now - this.paintedAt > 500) Object.assign(this, { ballTrail: [], health: new Map() });
    this.paintedAt = now;
    const focus = me ?? scene.balls[0];
    if (focus) this.canvas.style.setProperty("--focus", focus.x / rules.width);
    pen.resetTransform();
    pen.drawImage(this.floor, 0, 0);
    pen.scale(this.canvas.width / rules.width, this.canvas.width / rules.width);
    this.noteDamage(scene, now);
    this.effects = this.effects.filter((effect) => now - effect.born < lifetimes[effect.kind]);

    // The server sends an enemy a little before it can be seen, so the shadows decide.
    const friendly = (thing) => !me || thing.team === me.team;
    const hidden = (thing) => !friendly(thing) && [-1, 0, 1].every((side) => {
      const across = side * rules.playerRadius / Math.hypot(thing.x - me.x, thing.y - me.y);
      const edge = { x: thing.x - (thing.y - me.y) * across, y: thing.y + (thing.x - me.x) * across };
      return this.map.walls.some((wall) => blocks(wall, me, edge));
    });
    if (me) this.shadows(me);
    for (const effect of this.effects) {
      if (effect.kind !== "mark" || ghost) this[effect.kind](effect, (now - effect.born) / lifetimes[effect.kind]);
    }
    pen.globalAlpha = 1;
    this.walls();
    for (const ball of scene.balls) this.ball(ball);
    for (const rocket of scene.rockets) if (!hidden(rocket)) this.rocket(rocket);
    const shown = new Set(scene.players.filter((player) => !hidden(player)).map((player) => player.id));
    if (ghost) for (const player of scene.ghosts) if (shown.has(player.id) && player.health) this.ghost(player);
    for (const player of scene.players) if (shown.has(player.id)) this.player(player, names.get(player.id), player.id === me?.id);

    pen.globalAlpha = Math.max(0, 0.6 - (now - this.hurtAt) / 600);
    if (pen.globalAlpha) this.stroke("#ff3b52", 24, () => pen.rect(0, 0, rules.width, rules.height));
    pen.globalAlpha = 1;
  }

  noteDamage({ players, me }, now) {
    for (const player of players) {
      if (!(player.health < this.health.get(player.id))) continue;
      if (player.id === me?.id) this.hurtAt = now;
      if (!player.health) this.burst(player, colours[player.team], 24, 70, now);
    }
    this.health = new Map(players.map((player) => [player.id, player.health]));
  }

  // prepare sizes the canvas to the screen's pixels, and paints what never moves.
  prepare() {
    const { canvas, floor, rules: { width, height, cell } } = this;
    this.stale = false;
    floor.width = canvas.width = Math.max(Math.round(canvas.clientWidth * Math.min(devicePixelRatio, 2)), 1);
    floor.height = canvas.height = Math.ceil(canvas.width * height / width);
    const pen = floor.getContext("2d");
    pen.scale(floor.width / width, floor.width / width);
    const wash = pen.createLinearGradient(0, 0, width, 0);
    ["#19304a", "#1d2639", "#372b2c"].forEach((colour, i) => wash.addColorStop(i / 2, colour));
    pen.fillStyle = wash;
    pen.fillRect(0, 0, width, height + 2);
    pen.fillStyle = "#ffffff09";
    for (let x = cell; x < width; x += cell) pen.fillRect(x, 0, 1, height);
    for (let y = cell; y < height; y += cell) pen.fillRect(0, y, width, 1);
    Object.assign(pen, { strokeStyle: "#ffffff20", lineWidth: 3 });
    pen.arc(width / 2, height / 2, 80, 0, turn);
    pen.moveTo(width / 2, 0);
    pen.lineTo(width / 2, height);
    pen.stroke();
    this.map.goals.forEach(({ x, y, w, h }, team) => {
      pen.fillStyle = colours[team] + "50";
      pen.fillRect(x, y, w, h);
      pen.fillStyle = colours[team];
      pen.fillRect(team ? x : x + w - 4, y, 4, h);
    });
  }

  fill(colour, path) {
    this.pen.beginPath();
    path();
    this.pen.fillStyle = colour;
    this.pen.fill();
  }

  stroke(colour, lineWidth, path) {
    this.pen.beginPath();
    path();
    Object.assign(this.pen, { strokeStyle: colour, lineWidth }).stroke();
  }

  circle({ x, y }, radius) { return () => this.pen.arc(x, y, radius, 0, turn); }

  line({ x, y }, angle, from, to) {
    return () => {
      this.pen.moveTo(x + Math.cos(angle) * from, y + Math.sin(angle) * from);
      this.pen.lineTo(x + Math.cos(angle) * to, y + Math.sin(angle) * to);
    };
  }

  // shadows darkens what lies behind each side of a wall that faces the eye.
  shadows(eye) {
    const { pen } = this;
    const far = ([x, y]) => {
      const stretch = 4000 / Math.hypot(x - eye.x, y - eye.y);
      return [x + (x - eye.x) * stretch, y + (y - eye.y) * stretch];
    };
    this.fill("#070a11a8", () => {
      for (const { x, y, w, h } of this.map.walls) {
        const corners = [[x, y], [x + w, y], [x + w, y + h], [x, y + h]];
        [eye.y < y, eye.x > x + w, eye.y > y + h, eye.x < x].forEach((facing, side) => {
          if (!facing) return;
          const a = corners[side], b = corners[(side + 1) % 4];
          const [farA, farB] = [far(a), far(b)];
          pen.moveTo(...a);
          for (const point of [b, farB, far([(farA[0] + farB[0]) / 2, (farA[1] + farB[1]) / 2]), farA]) pen.lineTo(...point);
          pen.closePath();
        });
      }
    });
  }

  walls() {
    for (const [colour, inset] of [["#66789f", 0], ["#2c3752", 2]]) {
      this.fill(colour, () => this.map.walls.forEach(({ x, y, w, h }) => this.pen.rect(x + inset, y + inset, w - 2 * inset, h - 2 * inset)));
    }
  }

  player(player, name, mine) {
    const { pen } = this, radius = this.rules.playerRadius, colour = colours[player.team];
    if (!player.health) {
      for (const angle of [turn / 8, -turn / 8]) this.stroke(colour + "70", 4, this.line(player, angle, -10, 10));
      return;
    }
    this.fill(colour + (mine ? "40" : "20"), this.circle(player, radius + (mine ? 11 : 6)));
    this.stroke("#e8eefb", 6, this.line(player, player.aim, 0, radius + 9));
    this.fill(colour, this.circle(player, radius));
    this.fill(mine ? "#fff" : "#0a0d1480", this.circle(player, 6));
    const top = player.y < 56 ? player.y + radius + 28 : player.y - radius - 14;
    this.fill("#0a0d14", () => pen.rect(player.x - 17, top - 1, 34, 6));
    this.fill(player.health > 30 ? "#5fe3a1" : "#ff5468", () => pen.rect(player.x - 16, top, 0.32 * player.health, 4));
    Object.assign(pen, { font: `${mine ? 700 : 400} 15px system-ui, sans-serif`, textAlign: "center", fillStyle: "#dfe6f3" });
    pen.fillText(name ?? "", player.x, top - 6, 160);
  }

  ghost(player) {
    this.pen.setLineDash([4, 4]);
    this.stroke(colours[player.team] + "d0", 2, this.circle(player, this.rules.playerRadius));
    this.pen.setLineDash([]);
  }

  ball(ball) {
    const radius = this.rules.ballRadius;
    this.ballTrail = [ball, ...this.ballTrail.slice(0, 9)];
    this.ballTrail.forEach((was, age) => this.fill("#fff6c812", this.circle(was, radius + 6 - 2 * age)));
    this.fill("#fff6d8", this.circle(ball, radius));
    const spin = (ball.x + ball.y) / radius / 2;
    for (let i = 0; i < 3; i++) {
      this.stroke("#c9a63e", 4, () => this.pen.arc(ball.x, ball.y, radius - 8, spin + i * turn / 3, spin + i * turn / 3 + 1.3));
    }
  }

  rocket(rocket) {
    this.stroke("#ffd27a40", 5, this.line(rocket, rocket.angle, -44, 0));
    this.stroke("#ffd27a", 5, this.line(rocket, rocket.angle, -20, 0));
    this.fill(colours[rocket.team], this.circle(rocket, 7));
    this.fill("#fff", this.circle(rocket, 3));
  }

  shot(shot, age) {
    const beam = this.line(shot, shot.angle, Math.min(22, shot.length), shot.length);
    this.pen.globalAlpha = 1 - age;
    this.stroke(colours[shot.team] + "70", 7 * (1 - age), beam);
    this.stroke("#fff", 1.5, beam);
  }

  blast(blast, age) {
    const wave = this.circle(blast, this.rules.blastRadius * Math.sqrt(0.1 + 0.9 * age));
    this.pen.globalAlpha = 1 - age;
    this.fill("#ffb24a60", wave);
    this.stroke("#ffe2a8", 3, wave);
  }

  spark(spark, age) {
    const distance = spark.reach * Math.sqrt(age);
    this.pen.globalAlpha = 1 - age;
    this.stroke(spark.colour, 2, this.line(spark, spark.angle, distance, distance + 6));
  }

  mark(mark, age) {
    this.pen.globalAlpha = 1 - age * age;
    for (let i = 0; i < 4; i++) {
      const start = (i + 0.25) * turn / 4;
      this.stroke(mark.hit ? "#5fe3a1" : "#ff5468", 3, () => this.pen.arc(mark.x, mark.y, this.rules.playerRadius + 5, start, start + turn / 8));
    }
  }
}

// blocks reports whether a wall is between two points.
function blocks({ x, y, w, h }, from, to) {
  let enter = 0, leave = 1;
  for (const [start, change, low, high] of [[from.x, to.x - from.x, x, x + w], [from.y, to.y - from.y, y, y + h]]) {
    const a = (low - start) / change, b = (high - start) / change;
    enter = Math.max(enter, Math.min(a, b));
    leave = Math.min(leave, Math.max(a, b));
  }
  return enter <= leave;
}
