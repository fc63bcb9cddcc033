import {bytes} from "./bytes.js";
import {forgetColours} from "./chart.js";
import {byId, csv, download, el, fill, plural} from "./dom.js";
import {entities} from "./entities.js";
import {corrections, desyncs, log, shots} from "./events.js";
import {graphs} from "./graphs.js";
import {members} from "./members.js";
import {add, hold, nameOf, shown, start, store} from "./store.js";

// A view has nodes to show, draw(), rows() for its CSV, and perhaps a query() for the room.
const roomViews = {Graphs: graphs, Bytes: bytes, Corrections: corrections, Shots: shots, Entities: entities, Log: log};
const sessionViews = {Graphs: graphs, Desyncs: desyncs};

let socket, views, viewName = "Graphs", view, drawMembers, asked, ended, heard, drawing = false;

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
    setState(ended || "disconnected; trying again", "bad");
    setTimeout(connect, 3000);
  };
}

function receive({Hello, Frame, Problem, Ended}) {
  if (Hello) greet(Hello);
  if (Problem) note(Problem, "bad");
  ended = Ended;
  if (!Frame) return;
  add(Frame);
  heard = performance.now();
  for (const e of Frame.Events ?? []) if (e.Kind === "control") note(e.Refused, "bad");
  redraw();
}

function greet(hello) {
  start(hello);
  [asked, store.latest, views] = [null, null, hello.Rollback ? sessionViews : roomViews];
  document.body.classList.toggle("rollback", hello.Rollback);
  document.title = `${hello.Game} · Tickwire debugger`;
  byId("game").textContent = hello.Game;
  byId("tabs").replaceChildren(...Object.keys(views).map((name, i) => el("button", {id: "tab-" + name, role: "tab", title: `Key ${i + 1}`, onclick: () => show(name)}, name)));
  byId("presets").replaceChildren(...(hello.Presets ?? []).map(p => {
    const button = el("button", {type: "button", title: p.Spec, onclick: () => shape(byId("spec").value = p.Spec)}, p.Name);
    button.dataset.control = "";
    return button;
  }));
  drawMembers = members(choose, redraw);
  show(viewName);
}

function choose(id) {
  if (id !== store.member) [store.member, store.bytes] = [id, []];
  show(viewName);
}

function show(name) {
  [viewName, view] = [name, views[name](redraw)];
  for (const tab of byId("tabs").children) Object.assign(tab, {ariaSelected: tab.textContent === name, tabIndex: tab.textContent === name ? 0 : -1});
  byId("view").replaceChildren(...view.nodes);
  redraw();
}

function redraw() {
  if (drawing) return;
  drawing = true;
  requestAnimationFrame(() => {
    drawing = false;
    if (store.latest) draw();
  });
}

function draw() {
  drawHeader(store.latest);
  drawSubject(shown().latest);
  drawMembers();
  view.draw();
  const query = {Peer: store.member, ...view.query?.()};
  if (JSON.stringify(query) !== asked) send({Query: query});
  asked = JSON.stringify(query);
}

function drawHeader(frame) {
  const paused = frame.TimeScale === 0, rooms = byId("rooms");
  byId("tick").textContent = `${store.hello.Rollback ? "frame" : "tick"} ${frame.Tick.toLocaleString("en")}`;
  if (socket.readyState === WebSocket.OPEN) {
    if (performance.now() - heard > 3000) setState("no news", "bad");
    else if (store.held) setState("display held", "second");
    else if (frame.Status || frame.TimeScale === 1) setState(frame.Status || "live", frame.Status === "closed" ? "bad" : "good");
    else setState(paused ? "game paused" : `game at ×${frame.TimeScale}`, "second");
  }
  fill(rooms, (frame.Rooms ?? []).map(name => el("option", {value: name}, name || "default room")));
  if (document.activeElement !== rooms) rooms.value = frame.Room;
  for (const control of document.querySelectorAll("[data-control]")) control.disabled = !frame.Controls || (control.id === "step" && !paused);
  if (!frame.Controls) note("Controls are off. The server turns them on with RoomConfig.DebugControls.");
  if (document.activeElement !== byId("scale")) byId("scale").value = frame.TimeScale;
  byId("pause").textContent = paused ? "Resume" : "Pause";
  byId("hold").ariaPressed = Boolean(store.held);
  byId("net-target").textContent = "for " + (store.member ? nameOf(store.member) : "everyone");
}

function drawSubject(frame) {
  const m = frame.Members.find(m => m.ID === store.member), {Rollback} = store.hello;
  const simulated = text => el("span.tag.second", "simulating " + text);
  if (!store.member) {
    const bent = frame.Members.filter(m => m.Up || m.Down).length;
    fill(byId("subject"), el("h2", Rollback ? "The session" : "The whole room"), el("span.quiet", plural(frame.Members.length, Rollback ? "player" : "client")), bent && simulated("on " + plural(bent, "link")));
    return;
  }
  const nets = m?.Up === m?.Down ? [m?.Up] : [m.Down && m.Down + " down", m.Up && m.Up + " up"];
  fill(byId("subject"), el("h2", nameOf(store.member)), el("span.quiet", `${Rollback ? "player" : "peer"} ${store.member} · ${m ? m.Note : "has left"}`), nets.filter(Boolean).map(simulated));
}

function shape(spec) {
  const direction = byId("direction").value;
  send({Control: {Action: "net", Peer: store.member, Up: direction === "down" ? "" : spec, Down: direction === "up" ? "" : spec}});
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
byId("pause").onclick = () => scale(store.latest?.TimeScale ? 0 : 1);
byId("step").onclick = () => send({Control: {Action: "step"}});
byId("scale").onchange = e => scale(+e.target.value);
byId("rooms").onchange = e => location.search = new URLSearchParams({room: e.target.value});
byId("span").onchange = () => { zoom(0); redraw(); };
byId("hold").onclick = () => { hold(!store.held); redraw(); };
byId("export").onclick = () => store.latest && download(`tickwire-${viewName.toLowerCase()}.csv`, csv(view.rows()));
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
addEventListener("keydown", e => {
  if (!store.latest || e.ctrlKey || e.metaKey || e.altKey || e.target.matches("input:not([type=checkbox]), select")) return;
  const name = Object.keys(views)[e.key - 1];
  const act = name ? () => show(name) : {
    "/": () => byId("filter").focus(), h: () => hold(!store.held), "+": () => zoom(-1), "=": () => zoom(-1), "-": () => zoom(1), "[": () => pan(-1), "]": () => pan(1),
  }[e.key.toLowerCase()];
  if (!act) return;
  e.preventDefault();
  act();
  redraw();
});
setInterval(redraw, 1000);
connect();
