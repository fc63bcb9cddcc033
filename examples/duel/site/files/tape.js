// Paints two lines of time: the presses as they were made, and as the game got them.
import { colours, disc, line, ring, write } from "./page.js";

const marks = { down: "▼", jump: "▲", attack: "A", special: "S", dodge: "D", shove: "P" };

// Times are in ticks. Nothing later than tape.now is shown.
export function paintTape({ pen, width, height }, tape, bits, { from, to, margin = 104 }) {
  const x = (tick) => margin + (tick - from) * (width - margin - 12) / (to - from), top = 32, bottom = height - 22;
  const [pressed, got] = margin > 80 ? ["You pressed", "The game got"] : ["Pressed", "Played"];
  for (const [label, y] of [[pressed, top], [got, bottom]]) {
    write(pen, label, 12, y, colours.dim, "12px", "left");
    line(pen, "#222b3e", 1, margin, y, width - 12, y);
  }
  pen.save();
  pen.beginPath();
  pen.rect(margin, 0, width - margin, height);
  pen.clip();
  for (const freeze of tape.freezes.filter((span) => span.from < tape.now)) {
    const left = x(freeze.from + 0.5), right = x(Math.min(freeze.to, tape.now) + 0.5);
    pen.fillStyle = `${colours.ice}28`;
    pen.fillRect(left, 0, right - left, height);
    if (right - left > 24) write(pen, "freeze", (left + right) / 2, 10, colours.ice, "10px");
  }
  const chip = (cx, cy, button, fill) => {
    disc(pen, cx, cy, 9, fill);
    write(pen, marks[Object.keys(bits).find((name) => bits[name] === button)] ?? "•", cx, cy + 0.5, "#0a0d14", "700 10px");
  };
  for (const { button, fate, at, playedAt } of tape.presses.filter((press) => press.at <= tape.now)) {
    if (fate === "lost") {
      line(pen, colours.bad, 1.5, x(at), top, x(at), bottom - 22);
      ring(pen, x(at), top, 11.5, colours.bad, 1.5);
      write(pen, "lost", x(at), bottom - 12, colours.bad, "700 12px");
    } else if (fate === "played" && playedAt <= tape.now) {
      const carried = playedAt - at > 1.5;
      line(pen, carried ? colours.good : "#46536e", 1.5, x(at), top, x(playedAt), bottom);
      chip(x(playedAt), bottom, button, carried ? colours.good : colours.text);
    }
    chip(x(at), top, button, fate === "lost" ? colours.bad : colours.text);
  }
  pen.restore();
}
