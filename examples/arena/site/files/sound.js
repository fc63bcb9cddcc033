// Each sound is one falling or rising tone.
let audio;

function tone(type, from, to, seconds, volume) {
  audio ??= new AudioContext();
  const now = audio.currentTime;
  const oscillator = new OscillatorNode(audio, { type, frequency: from }), gain = new GainNode(audio, { gain: volume });
  oscillator.frequency.exponentialRampToValueAtTime(to, now + seconds);
  gain.gain.exponentialRampToValueAtTime(0.001, now + seconds);
  oscillator.connect(gain).connect(audio.destination);
  oscillator.start();
  oscillator.stop(now + seconds);
}

export function play(event, me) {
  if (event.kind === "shot") tone("sawtooth", 900, 120, 0.12, event.by === me?.id ? 0.08 : 0.02);
  if (event.kind === "mark" && event.hit) tone("sine", 1400, 1800, 0.08, 0.12);
  if (event.kind === "blast") tone("square", 110, 30, 0.35, 0.08);
  if (event.kind === "news" && !event.victim) tone("triangle", 330, 990, 0.8, 0.2);
}
