// Joins the parts of the page. The Go program calls duelPage.start once it has loaded.
import { Controls } from "./controls.js";
import { Drill } from "./drill.js";
import { showScene, showFigures } from "./display.js";
import { Effects } from "./effects.js";
import { $, choice, surface } from "./page.js";
import { Panel } from "./panel.js";
import { Stage } from "./stage.js";
import { paintTape } from "./tape.js";

const query = new URLSearchParams(location.search);
const panel = new Panel(query);

class Match {
  nextFigures = 0;
  nextFreeze = 0;
  problem = "";
  // onRefused, if set, hears why the match could not be joined.
  onRefused = null;

  constructor(game, bots, code, reopen) {
    Object.assign(this, { game, bots, stage: new Stage(game.rules), effects: new Effects() });
    this.sudden = $("sudden").checked;
    this.check(game.connect({ bots, code, reopen, sudden: this.sudden, timeout: +query.get("timeout") || (bots ? 60 : 10) }));
    this.tune();
  }

  get withFriend() { return !this.bots && this.scene?.fighters.length > 0 && !this.figures?.error; }

  check(result) {
    if (result instanceof Error) $("status").textContent = this.problem = `${result.message}\nChoose a match above to start again.`;
  }

  tune() {
    if (this.scene) this.problem = "";
    this.check(this.game.tune(panel.tuning()));
  }

  play(now, pad) {
    if (!(this.scene = this.game.frame(pad))) return;
    for (const effect of this.scene.effects) this.effects.take(effect, this.scene, now);
    if ($("often").checked && now >= this.nextFreeze) {
      this.nextFreeze = now + 2000;
      this.game.freeze(+$("length").value);
    }
    if (now >= this.nextFigures) {
      this.nextFigures = now + 200;
      this.figures = this.game.figures();
      showFigures(this, now);
      if (this.figures.cutOff && !this.bots) duelPage.followLink();
      else if (this.figures.error && !this.figures.frame) this.onRefused?.(this.figures.error);
    }
  }

  paint(now) {
    if (!this.scene) return;
    const { tape } = this.scene, frozen = tape.now - tape.freezes.at(-1)?.to < 2.5;
    this.stage.follow(this.scene, now);
    this.stage.paint(surface($("game")), this.scene, now, { effects: this.effects, frozen });
    paintTape(surface($("tape")), tape, this.game.rules.buttons, { from: tape.now - 200, to: tape.now + 4 });
    showScene(this);
  }
}

globalThis.duelPage = {
  // The match or the drill on show, for the console and for tests.
  showing: null,

  start(game) {
    const controls = new Controls(game.rules.buttons, { KeyF: () => $("freeze").click(), KeyB: () => panel.toggleBridge() });
    const begin = (code = "", reopen = false) => {
      const drill = modes.value === "drill";
      game.leave();
      if (!reopen) history.replaceState(null, "", location.pathname + location.search);
      for (const id of ["status", "banner", "cards", "figures", "transport", "ending", "caption", "refusal"]) $(id).replaceChildren();
      $("invitation").hidden = true;
      $("leaving").close();
      document.body.classList.toggle("drill", drill);
      this.showing = drill ? new Drill(game) : new Match(game, +modes.value, code, reopen);
    };
    const join = (code, reopen) => {
      modes.value = "0";
      begin(code, reopen);
    };
    const refuse = (why) => { $("refusal").textContent = `That code did not work: ${why}`; };
    // Whoever opens a link first makes its match, so a link outlives any page.
    this.followLink = () => {
      const code = location.hash.slice(1), mistake = game.checkCode(code);
      if (!code) return;
      if (!mistake) return join(code, true);
      join("", false);
      refuse(mistake.message);
    };
    // The browser's own confirm() would stop the game, and the friend's with it.
    const restart = (change, undo) => {
      const go = () => {
        change();
        begin();
      };
      if (!this.showing.withFriend) return go();
      undo();
      $("leave").onclick = go;
      $("leaving").showModal();
    };
    const modes = choice($("modes"), query.has("drill") ? "drill" : query.get("bots") ?? "1", () => {
      const chosen = modes.value;
      restart(() => modes.value = chosen, () => modes.value = "0");
    });
    $("sudden").onchange = () => {
      const ticked = $("sudden").checked;
      restart(() => $("sudden").checked = ticked, () => $("sudden").checked = !ticked);
    };
    panel.onChange = () => this.showing.tune?.();
    $("freeze").onclick = () => game.freeze(+$("length").value);
    $("join").onsubmit = (e) => {
      e.preventDefault();
      const own = $("code").textContent, mistake = game.checkCode($("typed").value);
      if (mistake) return refuse(mistake.message);
      document.activeElement.blur();
      join($("typed").value, false);
      this.showing.onRefused = (why) => {
        join(own, true);
        refuse(why);
      };
    };
    onhashchange = this.followLink;
    onpagehide = () => game.leave();
    onpageshow = (e) => e.persisted && (location.hash ? this.followLink() : begin());
    if (location.hash) this.followLink();
    else begin();

    const play = () => this.showing.play?.(performance.now(), controls.take());
    const frame = (now) => {
      requestAnimationFrame(frame);
      play();
      this.showing.paint(now);
    };
    requestAnimationFrame(frame);
    // A hidden tab gets no frames and few timers, and its opponent would have to wait.
    const metronome = new Worker("metronome.js");
    metronome.onmessage = () => {
      if (document.hidden) play();
      metronome.postMessage(null);
    };
  },
};
