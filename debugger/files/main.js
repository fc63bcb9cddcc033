import {addressOf, readAddress, writeAddress} from "./address.js";
import {bytes} from "./bytes.js";
import {forgetColours} from "./chart.js";
import {byId, csv, download, el, fill, format, plural} from "./dom.js";
import {entities} from "./entities.js";
import {corrections, desyncs, log, shots} from "./events.js";
import {graphs} from "./graphs.js";
import {members} from "./members.js";
import {absent, add, choose, current, follow, hold, nameOf, shown, start, store} from "./store.js";

// A view has nodes to show, draw(), rows() for its CSV, and perhaps a query() for the room.
const roomViews = {Graphs: graphs, Bytes: bytes, Corrections: corrections, Shots: shots, Entities: entities, Log: log};
const sessionViews = {Graphs: graphs, Desyncs: desyncs};

// With no frame for patience milliseconds, the room counts as unreachable.
const patience = 3000;

let socket, asked, ended, heard = -Infinity, drawing = false;
// The tabs and the list are made for one hello, and the view for one viewKey.
let greeted, views, drawMembers, view, viewKey, lastScale;

const send = request => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(request));
const setState = (text, colour) => Object.assign(byId("state"), byId("state").textContent === text ? {} : {textContent: text, className: "tag " + colour});
const note = (text, colour = "") => Object.assign(byId("net-note"), {textContent: text, className: colour});

function connect() {
  const url = new URL("stream" + location.search, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  socket = new WebSocket(url);
  socket.onmessage = e => receive(JSON.parse(e.data));
  socket.onclose = () => {
    fetch(".").then(answer => answer.status === 403 && location.reload(), () => {}); // the login has lapsed
    ended ||= "disconnected; trying again";
    heard = -Infinity;
    redraw();
    setTimeout(connect, 3000);
  };
}

function receive({Hello, Frame, Problem, Ended}) {
  if (Hello) {
    start(Hello);
    asked = null;
    note("");
  }
  if (Problem) note(Problem, "bad");
  ended = Ended;
  if (Frame) {
    add(Frame);
    heard = performance.now();
    for (const e of Frame.Events ?? []) if (e.Kind === "control") note(e.Refused, "bad");
  }
  redraw();
}

function greet(hello) {
  greeted = hello;
  viewKey = null;
  views = hello.Rollback ? sessionViews : roomViews;
  if (!Object.hasOwn(views, store.view)) store.view = "Graphs";
  document.body.classList.toggle("rollback", hello.Rollback);
  document.title = `${hello.Game} · Tickwire debugger`;
  byId("game").textContent = hello.Game;
  byId("tabs").replaceChildren(...Object.keys(views).map((name, i) => el("button", {id: "tab-" + name, role: "tab", title: `Key ${i + 1}`, onclick: () => show(name)}, name)));
  byId("presets").replaceChildren(...(hello.Presets ?? []).map(p => {
    const button = el("button", {type: "button", title: p.Spec, onclick: () => shape(byId("spec").value = p.Spec)}, p.Name);
    button.dataset.control = "";
    return button;
  }));
  drawMembers = members(id => { choose(id); redraw(); }, redraw);
}

function show(name) {
  store.view = name;
  redraw();
}

function redraw() {
  if (drawing) return;
  drawing = true;
  requestAnimationFrame(() => {
    drawing = false;
    draw();
  });
}

function draw() {
  store.connected = performance.now() - heard < patience;
  if (shown() && shown().hello !== greeted) greet(shown().hello);
  const frame = shown()?.latest;
  byId("lost").hidden = Boolean(frame) || !ended;
  byId("view").hidden = !frame;
  if (frame) {
    follow();
    drawSubject(frame);
    drawMembers();
    drawView();
    writeAddress();
    ask();
  } else {
    fill(byId("subject"));
    fill(byId("members"));
    byId("lost-why").textContent = ended ?? "";
  }
  drawHeader(store.live?.latest);
  drawControls(store.live?.latest);
}

function nobody() {
  const text = "The room has restarted or reconnected, and no single player here has this name. The page waits for one, or you can choose another on the left.";
  return {nodes: [el("p.card.empty", text)], draw() {}, rows: () => []};
}

function drawView() {
  const key = `${store.view} ${store.member}`;
  if (key !== viewKey) {
    viewKey = key;
    view = store.member === absent ? nobody() : views[store.view](redraw);
    for (const tab of byId("tabs").children) Object.assign(tab, {ariaSelected: tab.textContent === store.view, tabIndex: tab.textContent === store.view ? 0 : -1});
    byId("view").replaceChildren(...view.nodes);
  }
  view.draw();
}

// ask tells the room what the view needs.
function ask() {
  const query = current() && store.member !== absent ? {Peer: store.member, ...view.query?.()} : {};
  if (JSON.stringify(query) !== asked) send({Query: query});
  asked = JSON.stringify(query);
}

function state(frame) {
  if (ended) return [ended, "bad"];
  if (store.held && !current()) return ["display held, from before the room restarted or reconnected", "second"];
  if (!frame) return ["connecting", ""];
  if (!store.connected) return ["no news", "bad"];
  if (store.held) return ["display held", "second"];
  if (frame.Status || frame.TimeScale === 1) return [frame.Status || "live", frame.Status === "closed" ? "bad" : "good"];
  return [frame.TimeScale ? `game at ×${frame.TimeScale}` : "game paused", "second"];
}

function drawHeader(frame) {
  const rooms = byId("rooms"), tick = shown()?.latest?.Tick;
  setState(...state(frame));
  byId("tick").textContent = tick === undefined ? "" : `${greeted.Rollback ? "frame" : "tick"} ${tick.toLocaleString("en")}`;
  byId("hold").ariaPressed = Boolean(store.held);
  byId("hold").disabled = byId("export").disabled = tick === undefined;
  rooms.hidden = !frame;
  if (!frame) return;
  fill(rooms, (frame.Rooms ?? []).map(name => el("option", {value: name}, name || "default room")));
  if (document.activeElement !== rooms) rooms.value = frame.Room;
}

function drawControls(frame) {
  const usable = Boolean(frame?.Controls) && store.connected && current(), paused = frame?.TimeScale === 0;
  const linked = usable && (!store.member || frame.Members.some(m => m.ID === store.member));
  for (const control of document.querySelectorAll("[data-control]")) {
    control.disabled = !(control.closest("#net") ? linked : usable) || (control.id === "step" && !paused);
  }
  if (!frame) return;
  if (!frame.Controls) note("Controls are off. The server turns them on with RoomConfig.DebugControls.");
  // While it has the focus, only a change may overrule what the user is choosing.
  if (document.activeElement !== byId("scale") || frame.TimeScale !== lastScale) byId("scale").value = frame.TimeScale;
  lastScale = frame.TimeScale;
  byId("pause").textContent = paused ? "Resume" : "Pause";
  byId("net-target").textContent = "for " + (store.member ? nameOf(store.member) : "everyone");
}

function drawSubject(frame) {
  const m = frame.Members.find(m => m.ID === store.member), {Rollback} = greeted, noun = Rollback ? "player" : "client";
  const simulated = text => el("span.tag.second", "simulating " + text);
  if (!store.member) {
    const bent = frame.Members.filter(m => m.Up || m.Down).length, cut = frame.Members.filter(m => m.Outage || m.Away).length;
    fill(byId("subject"), el("h2", Rollback ? "The session" : "The whole room"), el("span.quiet", plural(frame.Members.length, noun)),
      cut && el("span.tag.bad", "no answer from " + plural(cut, noun)), bent && simulated("on " + plural(bent, "link")));
    return;
  }
  const nets = m?.Up === m?.Down ? [m?.Up] : [m.Down && m.Down + " down", m.Up && m.Up + " up"];
  const where = store.member === absent ? "not here" : `${Rollback ? "player" : "peer"} ${store.member} · ${m ? m.Note : "has left"}`;
  fill(byId("subject"), el("h2", nameOf(store.member)), el("span.quiet", where),
    m?.Outage && el("span.tag.bad", `no answer for ${format(m.Outage)} s`), nets.filter(Boolean).map(simulated), m?.Differing && otherBuild(m));
}

function otherBuild(m) {
  const lines = m.Differences ?? [], more = m.Differing - lines.length;
  return el("div.build", el("span.tag.claim", "another build"), ` Its fields differ from the server's in ${plural(m.Differing, "type")}.`,
    el("ul.mono", lines.map(text => el("li", text)), lines.length > 0 && more > 0 && el("li", `and ${more} more`)));
}

function shape(spec) {
  send({Control: {Action: byId("direction").value, Peer: store.member, Up: spec, Down: spec}});
}

function zoom(step) {
  const span = byId("span");
  span.selectedIndex = Math.min(Math.max(span.selectedIndex + step, 0), span.length - 1);
  store.span = +span.value;
}

function pan(step) {
  if (!store.held) hold(true);
  store.end = Math.min(Math.max(store.end + step * store.span / 4, shown().frames[0].At), shown().latest.At);
}

const scale = Scale => send({Control: {Action: "scale", Scale}});
const repaint = () => { forgetColours(); redraw(); };
const dark = matchMedia("(prefers-color-scheme: dark)");

byId("net").onsubmit = e => { e.preventDefault(); shape(byId("spec").value.trim()); };
byId("clear").onclick = () => shape("");
byId("pause").onclick = () => store.live.latest.TimeScale ? scale(0) : send({Control: {Action: "resume"}});
byId("step").onclick = () => send({Control: {Action: "step"}});
byId("scale").onchange = e => scale(+e.target.value);
byId("rooms").onchange = e => location.assign(addressOf(e.target.value));
byId("lost").onsubmit = e => { e.preventDefault(); location.assign(addressOf(byId("lost-room").value.trim())); };
byId("span").onchange = () => { zoom(0); redraw(); };
byId("hold").onclick = () => { hold(!store.held); redraw(); };
byId("export").onclick = () => { draw(); download(`tickwire-${store.view.toLowerCase()}.csv`, csv(view.rows())); };
byId("theme").onclick = () => {
  const root = document.documentElement.dataset;
  root.theme = (root.theme ? root.theme === "dark" : dark.matches) ? "light" : "dark";
  repaint();
};
byId("tabs").onkeydown = e => {
  const tab = {ArrowLeft: e.target.previousElementSibling, ArrowRight: e.target.nextElementSibling}[e.key];
  tab?.focus();
  tab?.click();
};
dark.onchange = repaint;
addEventListener("resize", redraw);
addEventListener("hashchange", () => location.reload());
addEventListener("keydown", e => {
  if (!shown()?.latest || e.ctrlKey || e.metaKey || e.altKey || e.target.matches("input:not([type=checkbox])")) return;
  const name = Object.keys(views)[e.key - 1];
  const act = name ? () => show(name) : {
    "/": () => byId("filter").focus(), h: () => hold(!store.held), "+": () => zoom(-1), "=": () => zoom(-1), "-": () => zoom(1), "[": () => pan(-1), "]": () => pan(1),
  }[e.key.toLowerCase()];
  if (!act) return;
  e.preventDefault();
  act();
  redraw();
});
readAddress([...byId("span").options].map(option => +option.value));
byId("span").value = store.span;
byId("lost-home").href = addressOf(null);
byId("lost-home").hidden = !new URLSearchParams(location.search).has("room");
setInterval(redraw, 1000);
connect();
