// Draws the page from what the matchmaker says. Players' words are only ever set as text.
export const $ = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}
const span = (className, text) => element("span", className, text);
const row = (...cells) => element("li", "", ...cells);
const button = (text, onclick) => Object.assign(element("button", "", text), { onclick });

// Rounding each end, and not the difference, keeps the three figures consistent.
function ratings(me) {
  const [before, after] = [me.rating, me.rating + me.change].map(Math.round);
  const change = after - before;
  return { before, after, text: change < 0 ? `−${-change}` : `+${change}`, tone: ["bad", "dim", "good"][Math.sign(change) + 1] };
}

function summary(match, player) {
  const team = match.teams.findIndex((members) => members.some((p) => p.id === player));
  const me = match.teams[team].find((p) => p.id === player);
  const rivals = match.teams[1 - team].map((p) => p.name).join(", ");
  if (match.never_began) return { me, rivals, outcome: "Called off", score: "" };
  if (!match.result?.scores) return { me, rivals, outcome: match.state === "playing" ? "Still playing" : "No result", score: "" };
  const { scores, details } = match.result;
  const points = details?.points?.split(",") ?? scores;
  const quitter = details?.forfeit && (Number(details.forfeit) === team ? "You" : "They");
  const outcome = ["Defeat", "Draw", "Victory"][Math.sign(scores[team] - scores[1 - team]) + 1];
  return { me, rivals, outcome, quitter, score: `${points[team]}–${points[1 - team]}` };
}

export function showResult(match, player) {
  $("result").hidden = !match;
  if (!match) return;
  const { me, outcome, quitter, score } = summary(match, player);
  const { before, after, text, tone } = ratings(me);
  $("outcome").textContent = outcome;
  $("final").textContent = quitter ? `${quitter} gave up at ${score}` : score;
  $("before").textContent = score && `${before} →`;
  $("after").textContent = after;
  Object.assign($("change"), { textContent: score && text, className: tone });
  $("remark").textContent = remark(match, me);
}

function remark(match, me) {
  if (me.capped) return "Your rating has moved as far as it can against these opponents. Play others to move it more.";
  if (!match.never_began) return "";
  const absent = match.teams.flat().filter((p) => p.absent).map((p) => (p === me ? "you" : p.name));
  return `No rating changed, since ${absent.join(" and ")} never arrived.`;
}

const secondsUntil = (time) => Math.max(Math.ceil((time - Date.now()) / 1000), 0);

// The time to arrive runs from when the page hears of the match, since its clock may be wrong.
let arrival = {};

export function showCountdowns({ match, queue_after: queueAfter }) {
  if (match?.arrive_by && arrival.id !== match.id) {
    arrival = { id: match.id, by: Date.now() + Date.parse(match.arrive_by) - Date.parse(match.opened) };
  }
  $("arrival").textContent = match?.arrive_by ? `Waiting ${secondsUntil(arrival.by)} s for everyone to arrive. Your rating is safe until then.` : "";
  const wait = queueAfter ? secondsUntil(Date.parse(queueAfter)) : 0;
  Object.assign($("quick"), { disabled: wait > 0, textContent: wait > 0 ? `Quick match in ${wait} s` : "Quick match" });
}

export function showLobby(lobby, player, kick) {
  const owning = lobby.owner === player;
  const me = lobby.members.find((m) => m.id === player);
  const open = lobby.state === "open";
  const allReady = lobby.members.every((m) => m.ready || m.id === lobby.owner);
  $("lobby-kind").textContent = `${lobby.private ? "Private" : "Public"} lobby`;
  $("lobby-name").textContent = `${lobby.name} · ${lobby.mode}`;
  $("lobby-code").textContent = lobby.code.replace(/..../, "$&-");
  const free = Array.from({ length: lobby.capacity - lobby.members.length }, () => row(span("dim", "Free place")));
  $("members").replaceChildren(...lobby.members.map((m) => row(
    span(`grow team${m.team}`, m.id === player ? `${m.name} (you)` : m.name),
    m.id === lobby.owner ? span("dim", "Owner") : m.ready ? span("good", "Ready") : span("dim", "Not ready"),
    owning && m !== me ? button("Kick", () => kick(m.id)) : "",
  )), ...free);
  Object.assign($("start"), { hidden: !owning, disabled: !open || !allReady || lobby.members.length < 2, textContent: open ? "Start" : "Under way…" });
  Object.assign($("party"), { hidden: !owning || lobby.capacity === 2, disabled: !open || !allReady || lobby.members.length > lobby.capacity / 2 });
  Object.assign($("bot"), { hidden: !owning, disabled: !open || free.length === 0 });
  Object.assign($("ready"), { hidden: owning, disabled: !open, textContent: me.ready ? "Not ready after all" : "I am ready", className: me.ready ? "" : "primary" });
  $("team").value = me.team ?? "";
}

export function showLobbies(lobbies, join) {
  // Redrawing an unchanged list would take the focus from its buttons.
  const drawn = JSON.stringify(lobbies);
  if ($("lobbies").drawn === drawn) return;
  $("lobbies").drawn = drawn;
  $("lobbies").replaceChildren(...lobbies.map((l) => row(
    span("grow", l.name), span("dim", `${l.mode} · ${l.members.length} of ${l.capacity}`), button("Join", () => join(l.code)),
  )));
}

export function showRecords(mode, standing, leaders, history) {
  for (const label of document.querySelectorAll(".mode")) label.textContent = mode;
  $("rating").textContent = Math.round(standing.rating);
  $("rank").textContent = `± ${Math.round(standing.deviation)} · ${standing.rank ? `rank ${standing.rank}` : "unranked"}`;
  $("leaders").replaceChildren(...leaders.map((s) => row(
    span("dim", s.rank), span(s.id === standing.id ? "grow good" : "grow", s.name), span("", Math.round(s.rating)),
  )));
  $("history").replaceChildren(...history.slice(0, 5).map((match) => {
    const { me, rivals, outcome, quitter, score } = summary(match, standing.id);
    const { text, tone } = ratings(me);
    return row(span("", quitter ? `${quitter} gave up` : score || outcome), span("grow dim", `v ${rivals}`), span(tone, score && text));
  }));
}
