// Joins the page to the Go client, which calls lobbyPage once it has loaded.
import { claimGuest } from "./guests.js";
import { $, showCountdowns, showLobbies, showLobby, showRecords, showResult } from "./view.js";

const botDelay = 3000;
const scoreboardTime = 2500;
const answerTime = 5000;
const notices = {
  kicked: "You were removed from the lobby.",
  expired: "You were away too long, and lost your place.",
  cancelled: "Another player withdrew.",
  start_failed: "No server could take the match. Try again.",
  no_show: "A player never arrived, so the match was called off.",
  missed: "You did not arrive for your match in time.",
};

let send, guest, keep;
// The latest change of login. Each waits for the one before, and so does every action.
let loggingIn = Promise.resolve();
let status = {};
// The match on stage, and the ticket that bots have been called for.
let staged, helped;
// When the wait for people began, by this machine's clock.
let searchingSince;

// A match gives its players only seconds to connect, so the game is downloaded first.
const download = () => fetch("play/main.wasm").then((response) => response.blob()).then(() => {}, () => {});
let game = download();

const chosenMode = () => document.querySelector("[name=mode]:checked").value;
const complain = (text) => { $("problem").textContent = text.replace(/^./, (c) => c.toUpperCase()); };

function ask(action, input = {}) {
  return new Promise((resolve, reject) => {
    send(action, JSON.stringify(input), (json, error) => (error ? reject(new Error(error)) : resolve(JSON.parse(json))));
  });
}

function attempt(promise) {
  complain("");
  return promise.catch((error) => complain(error.message));
}

// A name that has only just been typed goes first, whether or not its box has lost the focus.
const act = (action, input) => attempt(saveName().then(() => ask(action, input)));

async function actWithGame(action, input) {
  const slow = setTimeout(() => { $("status").textContent = "Loading the game…"; }, 200);
  await game;
  clearTimeout(slow);
  $("status").textContent = "";
  return act(action, input);
}

async function callBot(query) {
  const response = await fetch(`bots?${new URLSearchParams(query)}`, { method: "POST" }).catch(() => null);
  if (!response?.ok) throw new Error(await response?.text() ?? "the server did not answer");
}

function inTurn(change) {
  loggingIn = loggingIn.catch(() => {}).then(change);
  return loggingIn;
}

async function changeLogin(action) {
  const typed = $("name").value;
  const { token, player } = await ask(action, { name: typed.trim(), token: guest.token });
  guest = { token, name: player.name };
  keep(guest);
  if (action === "rename" ? $("name").value === typed : !$("name").value) $("name").value = guest.name;
}

// The demo keeps nothing across a restart, after which this makes a new guest of the same name.
const login = () => inTurn(() => changeLogin("login"));

const saveName = () => inTurn(() => document.body.dataset.view === "home" && $("name").value !== guest.name && changeLogin("rename"));

// The matchmaker's client reconnects without a word, so the page asks for itself.
async function watchServer() {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, 1000));
    const up = await fetch("healthz", { signal: AbortSignal.timeout(answerTime) }).then((response) => response.ok, () => false);
    const wasUp = $("offline").hidden;
    $("offline").hidden = up;
    $("front").inert = !up;
    if (up && !wasUp) {
      game = download();
      if (guest) attempt(login());
    }
  }
}

async function refreshRecords() {
  const mode = chosenMode();
  const [standing, board, history] = await Promise.all(["standing", "leaderboard", "history"].map((a) => ask(a, { mode })));
  showRecords(mode, standing, board.standings, history.matches);
}

function stage(match) {
  document.querySelector("iframe")?.remove();
  $("surrender").close();
  staged = match?.id;
  if (!match) return;
  const query = new URLSearchParams(location.search);
  query.set("grant", `../grant?match=${match.id}`);
  const frame = document.createElement("iframe");
  frame.title = "The match";
  frame.dataset.authorization = `Bearer ${guest.token}`;
  frame.src = `play/?${query}`;
  frame.onload = () => frame.contentWindow.focus();
  $("stage").append(frame);
}

function draw() {
  const { ticket, lobby, match, last, player } = status;
  if (match?.id !== staged) stage(match);
  document.body.dataset.view = match ? "match" : ticket ? "queue" : lobby ? "lobby" : "home";
  showResult(ticket ? null : last, player.id);
  if (lobby) showLobby(lobby, player.id, (id) => act("kick", { player: id }));
  const mode = (match ?? ticket ?? lobby)?.mode;
  if (mode) document.querySelector(`[name=mode][value="${mode}"]`).checked = true;
  tick();
}

function tick() {
  const { ticket, player } = status;
  showCountdowns(status);
  if (document.body.dataset.view === "home" && $("offline").hidden) {
    ask("lobbies").then((page) => showLobbies(page.lobbies, (code) => act("join", { code })), () => {});
  }
  if (!ticket) return;
  const waited = Math.max(Date.now() - Date.parse(ticket.since), 0);
  const search = status.notice === "no_show" ? "Back at the front of the queue" : `Looking for a ${ticket.mode} match`;
  $("searching").textContent = ticket.starting ? "Starting the match" : search;
  $("waited").textContent = `${Math.floor(waited / 1000)} s`;
  if (Date.now() - searchingSince > botDelay && helped !== ticket.id && !ticket.starting && ticket.players[0] === player.id) {
    helped = ticket.id;
    const missing = 2 * parseInt(ticket.mode) - ticket.players.length;
    attempt(Promise.all(Array.from({ length: missing }, () => callBot({ mode: ticket.mode }))));
  }
}

function listen() {
  const me = () => status.lobby.members.find((m) => m.id === status.player.id);
  $("name").onchange = () => attempt(saveName());
  $("modes").onchange = () => attempt(refreshRecords());
  $("quick").onclick = () => actWithGame("queue", { mode: chosenMode() });
  $("party").onclick = () => actWithGame("queue");
  $("create").onclick = () => attempt(saveName().then(() =>
    ask("create", { name: `${guest.name}'s lobby`, mode: chosenMode(), private: $("private").checked })));
  $("join").onsubmit = (event) => { event.preventDefault(); act("join", { code: $("code").value }); };
  $("ready").onclick = () => actWithGame("choose", { ready: !me().ready, team: me().team });
  $("team").onchange = () => act("choose", { ready: me().ready, team: $("team").value ? Number($("team").value) : null }).then(draw);
  $("bot").onclick = () => attempt(callBot({ code: status.lobby.code }));
  $("quit").onclick = () => $("surrender").showModal();
  $("concede").onclick = () => act("quit", { match: staged });
  $("surrender").onclose = () => document.querySelector("iframe")?.contentWindow.focus();
  $("start").onclick = () => actWithGame("start");
  for (const action of ["cancel", "leave"]) $(action).onclick = () => act(action);
  setInterval(tick, 1000);
}

// The game takes its network from the address, as in ?net=awful.
$("skip").search = location.search;
watchServer();

globalThis.lobbyPage = {
  matchmaker: new URL("match", location.href).href,

  async start(bridge) {
    send = bridge;
    ({ guest, keep } = await claimGuest());
    $("name").value = guest.name;
    $("status").textContent = "";
    listen();
    attempt(login());
  },

  update(json, error) {
    if (error) return void attempt(login());
    const before = status;
    status = JSON.parse(json);
    if (status.ticket && !before.ticket) {
      searchingSince = Date.now();
      helped = undefined;
    }
    if (status.notice !== before.notice) complain(notices[status.notice] ?? "");
    if (JSON.stringify(status.player) !== JSON.stringify(before.player) || status.last?.state !== before.last?.state || status.lobby?.mode !== before.lobby?.mode) {
      setTimeout(() => refreshRecords().catch(() => {}));
    }
    // The game's own scoreboard gets a moment before the page takes over.
    if (staged && status.last?.id === staged && status.last.result) setTimeout(draw, scoreboardTime);
    else draw();
  },
};
