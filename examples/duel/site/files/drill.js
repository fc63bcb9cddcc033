// Replays one ledge recovery through one freeze, in each of the bridge's modes side by side,
// or one above another on a phone.
// The Go program played them all on real sessions.
import { $, colours, line, surface, write } from "./page.js";
import { Stage } from "./stage.js";
import { paintTape } from "./tape.js";

const titles = { off: "No bridge", fixed: "Fixed", settle: "Settle (the default)" };
const narrow = matchMedia("(max-width: 600px)");

// The ticks with the presses pass slowly. The pairs are [seconds, tick].
const pace = [[0, 6], [0.9, 10], [4.6, 42], [6.2, 109], [7.6, 109]];

function tickAt(seconds) {
  const i = pace.findIndex(([end]) => seconds < end), [t0, from] = pace[i - 1], [t1, to] = pace[i];
  return from + (to - from) * (seconds - t0) / (t1 - t0);
}

export class Drill {
  constructor(game) {
    this.drills = game.drills();
    this.bits = game.rules.buttons;
    this.stage = new Stage(game.rules, { x: game.rules.ledge - 8, y: -12, across: 64, down: 72 });
  }

  paint(now) {
    const length = pace.at(-1)[0], seconds = (now - (this.began ??= now)) / 1000;
    const number = Math.floor(seconds / length) % this.drills.length, { where, ticks, tries } = this.drills[number];
    const { pen, width, height } = surface($("game"));
    this.tick = tickAt(seconds % length);
    const caption = `The game freezes for ${ticks} frames, ${where}. Case ${number + 1} of ${this.drills.length}.
      The same presses on all three, in slow motion: ▼ drop, ▲ jump, D dodge.`;
    if ($("caption").textContent !== caption) $("caption").textContent = caption;
    const [across, down] = narrow.matches ? [width, height / tries.length] : [width / tries.length, height];
    const tapeHeight = narrow.matches ? 84 : 112;
    tries.forEach((attempt, i) => {
      pen.save();
      pen.translate(...(narrow.matches ? [0, i * down] : [i * across, 0]));
      this.paintTry(pen, across, down - tapeHeight, tapeHeight, attempt, now);
      pen.restore();
      if (!narrow.matches) line(pen, "#0a0d14", 4, i * across, 0, i * across, height);
    });
  }

  paintTry(pen, width, height, tapeHeight, { mode, poses, tape, recovered }, now) {
    const whole = Math.floor(this.tick), part = this.tick - whole, was = poses[whole - 1], is = poses[whole];
    const fighter = { ...is, safe: false, x: was.x + (is.x - was.x) * part, y: was.y + (is.y - was.y) * part };
    const frozen = tape.freezes.some(({ from, to }) => from < this.tick && this.tick <= to);
    pen.save();
    pen.beginPath();
    pen.rect(0, 0, width, height);
    pen.clip();
    this.stage.paint({ pen, width, height }, { fighters: [fighter], me: 0 }, now, { frozen, unnamed: true });
    pen.restore();
    write(pen, titles[mode], 14, 20, colours.text, "700 15px", "left");
    if (this.tick > 50) {
      const verdict = recovered ? "Recovered" : poses.at(-1).action === "out" ? "Fell" : "Missed";
      write(pen, verdict, width / 2, height - 30, recovered ? colours.good : colours.bad, "italic 800 28px");
    }
    pen.translate(0, height);
    paintTape({ pen, width, height: tapeHeight }, { ...tape, now: this.tick }, this.bits, { from: 9, to: 40, margin: 68 });
  }
}
