// Paints a fighter. The pose follows from the state alone, so a rollback leaves nothing stale.
import { colours, disc, line, polygon, ring } from "./page.js";

// pose places the hands and feet from the body's centre, for a fighter who faces right.
function pose(f) {
  const forward = f.vx * f.facing, stride = Math.sin(f.x * 0.3) * Math.min(Math.abs(f.vx), 1);
  const p = { lean: forward * -0.12, squat: 0, hands: [3.8 - 2 * stride, 0.6, -2.8 + 2 * stride, 0], feet: [2 + 3 * stride, -6.2, -2 - 3 * stride, -6.2] };
  if (!f.grounded) Object.assign(p, { hands: [4.2, 1.5 - f.vy, -4, 1.5 - f.vy], feet: [2.4, -4.4, -1.8, -6.2] });
  switch (f.action) {
    case "crouching": case "landing": return { ...p, squat: 1.8, feet: [3, -6.2, -3, -6.2] };
    case "shielding": return { ...p, squat: 1, hands: [3.4, 2.4, 2.4, 0.4] };
    case "hanging": return { ...p, lean: 0, hands: [4, 7, 3, 6.6], feet: [2.8, -5, 0, -6.6] };
    case "rolling": case "dodging": return { ...p, lean: -f.age * Math.PI / 13, squat: 1.5, hands: [2, 0, -2, 0], feet: [2, -3.5, -1, -4] };
    case "reeling": return { ...p, lean: f.hitstop ? 0.5 : 0.5 + f.age * 0.3, hands: [5, 3, -5, 4], feet: [4, -5, -3, -6] };
    case "helpless": return { ...p, lean: 0.25, hands: [3.4, 6 + Math.sin(f.age), -3.4, 6 - Math.sin(f.age)] };
  }
  if (!f.blow) return p;
  const out = f.blow.active ? 1 : 0.35, x = f.blow.x * f.facing, { y } = f.blow;
  if (!x && !y) return { ...p, lean: -f.age * Math.PI / 6.5, hands: [6, 2, -6, 2], feet: [5, -5, -5, -5] };
  if (y < 0 && f.grounded) return { ...p, squat: 2.4, feet: [4 + 7 * out, -6, -4 - 7 * out, -6] };
  const limbs = y < 0 || !f.grounded && y < 5 ? p.feet : p.hands;
  limbs.splice(0, 2, x * out, y * out);
  return { ...p, lean: 0, squat: f.blow.active ? 0 : 0.9 };
}

export function paintFighter(pen, f, colour, { height, shotRadius }) {
  if (f.shot) {
    const { x, y, facing } = f.shot;
    polygon(pen, `${colour}70`, x, y + shotRadius, x, y - shotRadius, x - 16 * facing, y);
    disc(pen, x, y, shotRadius, colour);
    disc(pen, x, y, shotRadius / 2, "#fff");
  }
  if (f.action === "out") return;
  const { lean, squat, hands, feet } = pose(f), struck = f.action === "reeling" && f.hitstop;
  const skin = struck ? "#ffffff" : f.action === "helpless" ? colours.dim : colour;
  pen.save();
  pen.translate(f.x, f.y + height / 2);
  if (f.action === "arriving") line(pen, colour, 1, -7, -7.6, 7, -7.6);
  if (f.action === "reeling" && !struck) line(pen, `${colour}40`, 5, 0, 0, -f.vx * 6, -f.vy * 6);
  if (f.blow?.active) {
    const { x, y, radius } = f.blow, angle = Math.atan2(y, x), sweep = radius > 9 ? Math.PI : 1.3;
    disc(pen, x, y, radius, `${colour}38`);
    pen.beginPath();
    pen.arc(x, y, radius, angle - sweep, angle + sweep);
    Object.assign(pen, { strokeStyle: "#ffffffd0", lineWidth: 0.9 }).stroke();
  }
  if (f.safe) pen.globalAlpha = 0.62;
  pen.scale(f.facing, 1);
  pen.rotate(lean);
  const limb = (fromY, [x, y], tint, end) => {
    line(pen, tint, 1.5, 0, fromY - squat, x, y);
    disc(pen, x, y, 1.25, end);
  };
  limb(0.5, hands.slice(2), `${skin}a0`, "#aab4c8");
  limb(-2.5, feet.slice(2), `${skin}a0`, "#aab4c8");
  const flutter = Math.sin(f.age / 4), drag = -5.5 - Math.max(f.vx * f.facing, 0) * 1.6;
  polygon(pen, colours.text, -2, 5.6 - squat, -2, 4.2 - squat, drag, 3 - squat - f.vy + flutter * 0.7, drag + 1, 4.6 - squat - f.vy);
  line(pen, skin, 4.2, 0, 0.2 - squat, 0, -2 - squat / 2);
  disc(pen, 0.3, 4.2 - squat, 3.1, skin);
  line(pen, "#0a0d14", 2, 0.6, 4.3 - squat, 2.5, 4.3 - squat);
  for (const eye of [0.9, 2.3]) disc(pen, eye, 4.3 - squat, 0.45, "#fff");
  limb(-2.5, feet, skin, "#fff");
  limb(0.5, hands, skin, "#fff");
  if (f.action === "shielding") {
    disc(pen, 0, 0, 4 + 6 * f.shield, `${colour}48`);
    ring(pen, 0, 0, 4 + 6 * f.shield, colour, 0.5);
  }
  pen.restore();
}
