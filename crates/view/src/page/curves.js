// The fit error and each muscle's curve, on the timeline.

import { all, clear, isFound, one, tone } from "./plots.js";
import { ask, element, goTo, known, on, packet, press, set, solveOf, state, tell } from "./state.js";

let rows = [];
let errors = [];
// The muscles that move the place which was clicked.
let picked = null;

// Values of a solve, on the frames of the one that is shown.
function aligned(take, value) {
  const offset = known.take.first - take.first;
  return Float32Array.from(known.timeline.timecodes, (_, frame) => value(frame + offset) ?? NaN);
}

async function curvesOf(take) {
  const { header, buffer, start } = await packet("curves", solveOf(take));
  const { frames } = take.quality;
  return new Map(header.map((name, at) => [name, new Float32Array(buffer, start + 4 * at * frames, frames)]));
}

function drawTime() {
  const { timeline, take } = known;
  const sheet = clear(one("#ruler canvas"));
  timeline.ruler(sheet, take.quality.flags);
  if (state.from >= 0 && state.to >= state.from && ["solve", "edit"].includes(state.tab)) {
    const [from, to] = [state.from, state.to + 1].map((frame) => timeline.share(frame - take.first) * sheet.width);
    Object.assign(sheet.pen, { fillStyle: tone("left"), globalAlpha: 0.25 });
    sheet.pen.fillRect(from, 0, to - from, sheet.height);
  }
  timeline.scaled(clear(one("#error canvas")), errors, ["right", "good"].slice(-errors.length), 1.25 * take.poor_fit, take.poor_fit);
}

function draw() {
  if (!known.take) return;
  drawTime();
  for (const { canvas, values, others } of rows.filter(({ track }) => !track.hidden)) {
    const sheet = clear(canvas);
    if (others) known.timeline.line(sheet, others, 1, tone("right"));
    known.timeline.line(sheet, values, 1, tone("left"));
  }
  showValues();
}

function showValues() {
  if (!known.take) return;
  const frame = state.frame - known.take.first;
  if (known.timeline.reveal(frame)) return draw();
  const shown = (values) => (Number.isFinite(values?.[frame]) ? values[frame].toFixed(2) : "–");
  one("#curves").style.setProperty("--now", `${100 * known.timeline.share(frame + 0.5)}%`);
  one("#error-now").value = shown(errors.at(-1));
  rows.forEach(({ output, values, others }) => (output.value = others ? `${shown(values)} / ${shown(others)}` : shown(values)));
}

function filter() {
  one("#search").value = state.search;
  for (const { track, name, names } of rows) {
    track.hidden = !isFound(names, state.search) || (picked && !picked.includes(name));
    press(track.firstChild, name === state.muscle);
  }
  all("#muscles section").forEach((group) => (group.hidden = !group.querySelector(".track:not([hidden])")));
  one("#no-match").hidden = !rows.length || rows.some(({ track }) => !track.hidden);
  Object.assign(one("#picked"), { hidden: !picked, textContent: "The muscles that move that place ✕" });
  draw();
}

export function pickMuscles(movers) {
  picked = movers?.length ? movers.map(({ name }) => name) : null;
  set({ search: "", muscle: picked?.[0] ?? "" });
  filter();
}

function zoom(factor, about) {
  const { first } = known.take;
  set({ frame: first + known.timeline.zoom(factor, about, state.frame - first) });
  draw();
}

const attach = (plot) => known.timeline.attach(plot, { seek: (frame) => goTo(known.take.first + frame), zoom });

function row(muscle, values, other) {
  const [output, canvas] = [element("output"), element("canvas")];
  const label = element("span", {}, muscle.name, muscle.source === muscle.name ? null : element("small", {}, muscle.source));
  const choose = () => set(state.muscle === muscle.name ? { muscle: "" } : { muscle: muscle.name, colour: "pull" });
  const track = element("div", { className: "track" }, element("button", { className: "name", onclick: choose }, label, output), element("div", { className: "plot" }, canvas));
  attach(track.lastChild);
  return { ...muscle, track, canvas, output, values, others: other && aligned(known.other, (frame) => other[frame]) };
}

async function load() {
  const { take, other } = known;
  [rows, errors] = [[], []];
  one("#curves").hidden = !take;
  if (!take) return;
  [one("#ruler"), one("#error")].forEach(attach);
  const [own, others] = await Promise.all([curvesOf(take), other && curvesOf(other)]);
  if (take !== known.take) return;
  // An edit may add a muscle that the rig lacks.
  const described = (name) => take.muscles.find((muscle) => muscle.name === name) ?? { name, source: name, names: [name] };
  rows = [...own].map(([name, values]) => row(described(name), values, others?.get(name)));
  const group = (region) => element("section", {}, element("h2", {}, region ?? "other"), ...rows.filter((own) => own.region === region).map(({ track }) => track));
  one("#muscles").replaceChildren(...[...new Set(rows.map(({ region }) => region))].map(group));
  filter();
  const measured = async (solve) => {
    const [values, step] = await ask("errors", solveOf(solve));
    return take === known.take && aligned(solve, (frame) => values[Math.floor(frame / step)]);
  };
  const found = await Promise.all([other, take].filter(Boolean).map(measured));
  if (take !== known.take) return;
  errors = found;
  draw();
}

all("[data-zoom]").forEach((button) => (button.onclick = () => zoom(Number(button.dataset.zoom), state.frame - known.take.first)));
one("#search").oninput = ({ target }) => set({ search: target.value });
one("#picked").onclick = () => pickMuscles(null);
on("loaded", () => load().catch((error) => tell(error.message, "poor")));
on("search muscle", filter);
on("frame", showValues);
on("from to tab", () => known.take && drawTime());
on("take", () => (picked = null));
new ResizeObserver(draw).observe(one("#ruler"));
