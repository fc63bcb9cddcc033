// Joins the parts of the page. The Go program calls arenaPage once it has loaded.
import { Controls } from "./controls.js";
import { Deck } from "./deck.js";
import { Painter } from "./painter.js";
import { Panel } from "./panel.js";
import { Scoreboard } from "./scoreboard.js";
import { play } from "./sound.js";

const $ = (id) => document.getElementById(id);
const query = new URLSearchParams(location.search);
const panel = new Panel(query);

// Only this page's own server may be asked for a grant.
function grantURL() {
  const url = new URL(query.get("grant") ?? "", location.href);
  return query.get("grant") && url.origin === location.origin ? url.href : "";
}

// The front page, which shows a match in a frame, lends its login for the grant.
const authorization = frameElement?.dataset.authorization ?? "";
// A match takes its names from the matchmaker.
if (authorization) $("name").style.visibility = "hidden";

// With the name of a room that shows a recording, the page watches that.
const replay = query.get("replay") ?? "";
document.body.classList.toggle("replay", Boolean(replay));
$("review").hidden = Boolean(authorization);

globalThis.arenaPage = {
  // What was last drawn, for the console and for tests.
  scene: null,
  figures: null,
  map: null,

  settings: () => ({ name: $("name").value, net: panel.net(), transport: query.get("transport") ?? "", grant: grantURL(), authorization, replay }),

  fail(text) { $("status").textContent = text; },

  start(game) {
    const controls = new Controls($("game"), game.rules);
    const painter = new Painter($("game"), game.rules), killcamPainter = new Painter($("game"), game.rules);
    const deck = new Deck(game);
    const scoreboard = new Scoreboard(game);
    panel.attach(game);
    let nextFigures = 0;

    const frame = (now) => {
      requestAnimationFrame(frame);
      const scene = this.scene = game.frame({ ...controls.take(this.scene?.me), noRewind: !$("compensation").checked });
      if (now >= nextFigures) {
        nextFigures = now + 250;
        this.figures = game.figures();
        panel.show(this.figures, now);
        scoreboard.show(this.figures);
        deck.listPlayers(this.figures.cards);
      }
      if (scene.watching) deck.show(scene.watching);
      for (const event of scene.events) {
        if (event.kind === "map") this.map = event;
        painter.take(event, now);
        scoreboard.take(event);
        if ($("sound").checked) play(event, scene.me);
      }
      const { killcam } = scene, { names } = scoreboard;
      scoreboard.showOwn(scene.me);
      scoreboard.showKiller(killcam);
      if (killcam) {
        for (const event of killcam.events) killcamPainter.take(event, now);
        killcamPainter.paint({ ...killcam, me: killcam.killer }, now, { ghost: false, names });
      } else {
        painter.paint(scene, now, { ghost: $("ghost").checked && !replay, names });
      }
    };
    requestAnimationFrame(frame);
  },
};
