// Sparks, words and sounds. The session fires each once, and cancels by its id one that a
// rollback undid.
import { $, colourOf, colours, line, ring, write } from "./page.js";

// Sizes are in the game's units, and a tone is [wave, from Hz, to Hz, volume].
const kinds = {
  jump: () => ({ ms: 250, wave: 7, rise: 0, tone: ["sine", 260, 560, 0.05] }),
  land: () => ({ ms: 200, sparks: 5, reach: 7, rise: 0, colour: colours.dim }),
  swing: () => ({ ms: 110, tone: ["triangle", 520, 160, 0.04] }),
  hit: (damage) => ({ ms: 380, sparks: 6 + damage, reach: 12 + damage, wave: 4 + damage, shake: damage / 9, word: `${damage}`, colour: "#ffe9a8", tone: ["square", 220, 40, 0.09] }),
  block: () => ({ ms: 220, wave: 13, colour: colours.text, tone: ["triangle", 1100, 800, 0.06] }),
  dodge: () => ({ ms: 200, wave: 10, tone: ["sine", 700, 300, 0.04] }),
  ledge: () => ({ ms: 250, wave: 6, rise: 14, colour: "#ffe9a8" }),
  recovery: () => ({ ms: 900, wave: 16, word: "Clean recovery", colour: colours.good, tone: ["sine", 660, 1320, 0.08] }),
  knockout: () => ({ ms: 900, sparks: 44, reach: 130, wave: 90, shake: 4, word: "KO", tone: ["sawtooth", 320, 25, 0.13] }),
  go: () => ({ ms: 600, word: "Fight!", size: 16, x: 0, y: 38, colour: colours.text, tone: ["triangle", 660, 880, 0.1] }),
  victory: () => ({ ms: 900, tone: ["triangle", 330, 990, 0.12] }),
};

let audio;

function sound([type, from, to, volume], seconds) {
  audio ??= new AudioContext();
  // Tones that waited for the browser's leave to play would all sound at once.
  if (audio.state !== "running") return void audio.resume();
  const voice = new OscillatorNode(audio, { type }), level = new GainNode(audio), end = audio.currentTime + seconds;
  voice.frequency.setValueAtTime(from, audio.currentTime).exponentialRampToValueAtTime(to, end);
  level.gain.setValueAtTime(volume, audio.currentTime).exponentialRampToValueAtTime(0.001, end);
  voice.connect(level).connect(audio.destination);
  voice.start();
  voice.stop(end);
  return voice;
}

const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Effects {
  live = new Map();

  take({ id, kind, player, value }, scene, now) {
    for (const [old, effect] of this.live) if (now > effect.born + effect.ms) this.live.delete(old);
    if (kind === "cancel") return this.cancel(id, now);
    const fighter = scene.fighters[player] ?? { x: 0, y: 0 }, look = kinds[kind](value);
    const effect = { x: fighter.x, y: fighter.y + (look.rise ?? 7), colour: colourOf(player, scene.me), born: now, seed: id, ...look };
    if (kind === "knockout") Object.assign(effect, { x: effect.x * 0.7, y: effect.y * 0.6, size: 14 });
    if (look.tone && $("sound").checked && !document.hidden && navigator.userActivation?.hasBeenActive !== false) effect.voice = sound(look.tone, look.ms / 1000);
    this.live.set(id, effect);
  }

  cancel(id, now) {
    const { x, y, word, voice } = this.live.get(id) ?? {};
    voice?.stop();
    this.live.delete(id);
    // A game would just drop it. The demo says so, to show the rollback.
    if (word) this.live.set(id, { x, y, born: now, ms: 600, word: "rolled back", size: 3.5, colour: colours.dim });
  }

  shake(now) {
    const amounts = [...this.live.values()].map((e) => (e.shake ?? 0) * (1 - (now - e.born) / e.ms) ** 3);
    return calm.matches ? 0 : Math.max(0, ...amounts);
  }

  paint(pen, now) {
    for (const e of this.live.values()) {
      const age = Math.max(now - e.born, 0) / e.ms, spread = 1 - (1 - age) ** 3;
      if (age >= 1) continue;
      pen.save();
      pen.translate(e.x, e.y);
      pen.globalAlpha = 1 - age * age;
      if (e.wave) ring(pen, 0, 0, e.wave * spread, e.colour, (1 - age) * e.wave / 12);
      for (let i = 0; i < e.sparks; i++) {
        const angle = e.seed + i * 2.4, far = e.reach * spread * (0.5 + (i * 0.37) % 0.5), near = far * (0.45 + 0.55 * age);
        line(pen, e.colour, e.reach / 70 + 0.35, Math.cos(angle) * near, Math.sin(angle) * near, Math.cos(angle) * far, Math.sin(angle) * far);
      }
      pen.scale(0.1, -0.1); // browsers have a smallest font
      if (e.word) write(pen, e.word, 0, -100 - 70 * spread, e.colour, `italic 800 ${10 * (e.size ?? 5)}px`);
      pen.restore();
    }
  }
}
