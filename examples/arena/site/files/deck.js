// The controls of a replay: a seek bar, the speed, and whose eyes.
const $ = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @typedef {{ seek(seconds: number): void, setSpeed(speed: number): void, setEyes(peer: number): void }} Game */
/** @typedef {{ position: number, length: number, speed: number, eyes: number, problem: string }} Watching */

/** @param {number} seconds */
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

export class Deck {
  /** @type {Watching} */
  watching = { position: 0, length: 0, speed: 1, eyes: 0, problem: "" };
  dragging = false;
  // The list of eyes is made again only when it changes, or it would close under the pointer.
  listed = "";

  /** @param {Game} game */
  constructor(game) {
    $("position").addEventListener("input", () => game.seek(+$("position").value));
    $("position").addEventListener("pointerdown", () => this.dragging = true);
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => this.dragging = false);
    $("play").addEventListener("click", () => {
      const speed = this.playing() ? 0 : +$("speed").value;
      if (this.ended()) game.seek(0);
      game.setSpeed(speed);
    });
    $("speed").addEventListener("change", () => game.setSpeed(+$("speed").value));
    $("eyes").addEventListener("change", () => game.setEyes(+$("eyes").value));
    $("open").addEventListener("change", () => document.forms.namedItem("open")?.submit());
  }

  ended() { return this.watching.position >= this.watching.length; }

  playing() { return this.watching.speed > 0 && !this.ended(); }

  /** @param {Watching} watching */
  show(watching) {
    this.watching = watching;
    $("position").max = String(watching.length);
    if (!this.dragging) $("position").value = String(watching.position);
    // Replacing a button's text between a press and its release would lose the click.
    const label = this.playing() ? "Pause" : "Play";
    if ($("play").textContent !== label) $("play").textContent = label;
    $("time").textContent = `${clock(watching.position)} / ${clock(watching.length)}`;
    $("problem").textContent = watching.problem;
  }

  /** @param {{ peer: number, name: string }[]} cards */
  listPlayers(cards) {
    const { eyes } = this.watching;
    const choices = [{ peer: 0, name: "Everyone" }, ...cards.map(({ peer, name }) => ({ peer, name }))];
    if (!choices.some(({ peer }) => peer === eyes)) choices.push({ peer: eyes, name: "Not in the match" });
    const listed = JSON.stringify(choices);
    if (listed === this.listed) return;
    this.listed = listed;
    $("eyes").replaceChildren(...choices.map(({ peer, name }) => new Option(name, String(peer), false, peer === eyes)));
  }
}
