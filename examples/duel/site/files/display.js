// The page's text: the fighters' cards, the banner, the invitation and the figures.
import { $, colourOf, element } from "./page.js";

// A peer's name is its own text, so only our bots' names are shown.
function nameOf({ scene, figures, bots }, player) {
  if (player === scene.me) return "You";
  return bots ? figures.names[player]?.replace("bot", "Bot") ?? "Bot" : "Rival";
}

function banner(match) {
  const { countdown, over, winner, me, fighters } = match.scene;
  if (!fighters.length) return "";
  if (countdown) return `${Math.ceil(countdown / 40)}`;
  if (!over) return "";
  return winner < 0 ? "Draw" : winner === me ? "You win" : `${nameOf(match, winner)} wins`;
}

export function showScene(match) {
  const { fighters, me } = match.scene, text = banner(match);
  if ($("banner").textContent !== text) $("banner").textContent = text;
  const cards = fighters.map((f, player) => ({ player, name: nameOf(match, player), damage: f.damage, stocks: f.stocks, wins: f.wins }));
  if (match.cards === (match.cards = JSON.stringify(cards))) return;
  cards.sort((a, b) => (b.player === me) - (a.player === me));
  $("cards").replaceChildren(...cards.map(({ player, name, damage, stocks, wins }) => {
    const card = element("li", "", { style: `color: ${colourOf(player, me)}; opacity: ${stocks ? 1 : 0.4}` });
    card.append(
      element("span", name + (wins ? ` ★${wins}` : "")),
      element("span", "●".repeat(stocks) || "out"),
      element("b", `${damage}%`, { style: `color: hsl(${Math.max(55 - damage / 2.5, 0)} 100% ${Math.max(100 - damage / 2, 60)}%)` }));
    return card;
  }));
}

function status({ figures, scene, bots, problem }) {
  if (figures.error) return `${figures.error}\nChoose a match above to start again.`;
  if (problem) return problem;
  if (figures.status === "watching") return "Catching up with the match…";
  if (figures.status === "waiting") return !figures.code ? "Connecting…" : bots ? "The bots are joining…" : "";
  return scene.fighters.some((f) => f.away) ? "A player has left. The same link takes them back in." : "";
}

function invite(match) {
  const { figures: { code, status }, bots, sudden } = match;
  $("invitation").hidden = bots || !code || status !== "waiting";
  if (bots || !code || match.invited) return;
  match.invited = true;
  const query = new URLSearchParams(location.search);
  for (const own of ["bots", "drill", "sudden"]) query.delete(own);
  if (sudden) query.set("sudden", "1");
  history.replaceState(null, "", `${location.pathname}${query.size ? "?" : ""}${query}#${code}`);
  $("link").href = location.href;
  $("code").textContent = code;
  $("command").textContent = `go run ./examples/duel/peer --relay ${location.host}${sudden ? " --sudden-death" : ""} ${code}`;
}

export function showFigures(match, now) {
  const { figures } = match;
  $("status").textContent = status(match);
  invite(match);
  $("transport").textContent = figures.transport.replace(/^web(.)/, (_, initial) => `Web${initial.toUpperCase()}`);
  $("ending").textContent = figures.ending && `Last round: ${figures.ending}`;

  match.recent = [...(match.recent ?? []).slice(-10), { ...figures, now }];
  const [then] = match.recent, gained = (name) => figures[name] - then[name];
  const rate = (name) => 1000 * gained(name) / (now - then.now || Infinity);
  const rows = [
    ["Round trip", `${Math.round(1000 * figures.rtt)} ms`],
    ["Rollbacks", `${rate("rollbacks").toFixed(1)} /s`],
    ["Rollback depth", `${(gained("resimulated") / gained("rollbacks") || 0).toFixed(1)} frames`],
    ["Stalled", `${figures.stalled} frames`],
    ["Input + bridge delay", `${figures.delay} + ${figures.bridgeDelay} frames`],
    ["Presses lost", `${figures.lost} of ${figures.presses}`, figures.lost && "bad"],
    ["Effects cancelled", `${figures.cancelled} of ${figures.fired}`],
    ["Sent", `${(rate("bytesSent") / 1000).toFixed(1)} kB/s`],
  ];
  $("figures").replaceChildren(...rows.flatMap(([name, value, className]) => [element("dt", name), element("dd", value, { className: className || "" })]));
}
