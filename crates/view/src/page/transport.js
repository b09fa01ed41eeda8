// Time: stepping, scrubbing, and playing with sound.

import { clamp, onKeys, one } from "./plots.js";
import { refresh, showTogether } from "./stage.js";
import { addressOf, answer, ask, known, on, press, set, solveOf, state } from "./state.js";

// Sound is fetched so many seconds at a time, and a step plays so many of it.
const PIECE = 8;
const BLIP = 0.07;

let speaker = null;
let pieces = new Map();
let sounding = [];
let run = 0;

function piece(number) {
  const fetched = async () => {
    const bytes = await (await answer(addressOf("sound", { ...solveOf(known.take), from: number * PIECE, seconds: PIECE }))).arrayBuffer();
    return bytes.byteLength ? speaker.decodeAudioData(bytes) : null;
  };
  if (!pieces.has(number)) pieces.set(number, fetched().catch(() => null));
  [...pieces.keys()].filter((other) => Math.abs(other - number) > 3).forEach((other) => pieces.delete(other));
  return pieces.get(number);
}

function hush() {
  sounding.forEach((source) => source.stop());
  sounding = [];
}

// Plays one piece so that it keeps step with `seconds`, which gives the take's time.
async function sound(number, seconds, length) {
  if (!state.sound) return;
  speaker ??= new AudioContext();
  const [own, buffer] = [run, await piece(number)];
  const late = seconds() + (speaker.outputLatency || 0) * !length - number * PIECE;
  if (!buffer || own !== run || late >= PIECE) return;
  const source = new AudioBufferSourceNode(speaker, { buffer });
  source.connect(speaker.destination);
  source.start(speaker.currentTime + Math.max(-late, 0), Math.max(late, 0), length);
  sounding = [...sounding.slice(-2), source];
}

const last = () => known.take.first + known.take.quality.frames - 1;
const secondsAt = (frame) => (frame - known.take.first) / known.take.fps;

export function stop() {
  const wasPlaying = known.isPlaying;
  [known.isPlaying, one("#play").textContent, run] = [false, "Play", run + 1];
  hush();
  if (wasPlaying) refresh();
}

function seek(frame) {
  if (!known.take) return;
  stop();
  set({ frame: clamp(frame, known.take.first, last()) });
  const at = secondsAt(state.frame);
  sound(Math.floor(at / PIECE), () => at, BLIP);
}

async function play() {
  stop();
  const [own, { first, fps, stretch, character }] = [run, known.take];
  const from = state.frame === last() ? first : state.frame;
  [known.isPlaying, one("#play").textContent] = [true, "Pause"];
  await showTogether(from);
  const began = performance.now();
  const seconds = () => (from - first) / fps + (performance.now() - began) / 1000;
  let [heard, matched] = [Math.floor(seconds() / PIECE), -1];
  while (own === run && state.frame < last()) {
    while (heard * PIECE < seconds() + PIECE / 2) sound(heard++, seconds);
    const frame = Math.min(first + Math.floor(seconds() * fps + 1e-6), last());
    // The character's next stretch is matched while this one plays. A fault there shows when it is reached.
    const next = Math.floor((frame - first) / stretch) + 1;
    if (character && next !== matched) ask("notes", { ...solveOf(known.take), frame: first + next * stretch }).catch(() => {});
    matched = next;
    await Promise.all([frame !== state.frame && showTogether(frame), new Promise(requestAnimationFrame)]);
  }
  if (own === run) stop();
}

function showTime() {
  if (!known.take) return;
  const own = state.frame - known.take.first;
  Object.assign(one("#scrub"), { max: known.take.quality.frames - 1, value: own });
  [one("#frame").value, one("#timecode").value] = [state.frame, known.timeline.timecodes[own]];
  press(one("#sound"), state.sound);
}

const toggle = () => known.take && (known.isPlaying ? stop() : play());
one("#play").onclick = toggle;
one("#scrub").oninput = ({ target }) => seek(known.take.first + Number(target.value));
one("#sound").onclick = () => set({ sound: !state.sound });
onKeys({ step: (frames) => seek(state.frame + frames), toggle });
on("frame loaded sound", showTime);
on("sound", hush);
on("loaded", () => (pieces = new Map()));
on("sought", seek);
