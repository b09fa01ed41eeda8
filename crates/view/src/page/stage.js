// The footage and the heads. Each pane says which frame it shows, and dims if that is not the present one.

import { pickMuscles } from "./curves.js";
import { Head, pictures, turn } from "./head.js";
import { GRADIENT, all, one } from "./plots.js";
import { movedAt, pickControls, showControls } from "./posing.js";
import { ask, element, known, on, packet, press, set, solveOf, state, tell } from "./state.js";

class Pane {
  constructor(kind, isSecond) {
    Object.assign(this, { kind, isSecond, canvas: element("canvas"), caption: element("figcaption"), message: element("p") });
    this.figure = element("figure", { className: `pane ${kind}` }, this.canvas, this.message, this.caption);
  }

  get take() {
    return known.other && (state.mode === "flip" ? state.flipped : this.isSecond) ? known.other : known.take;
  }

  // Gives what then paints it, so that several panes can change at once.
  async prepare(frame) {
    const { take } = this;
    const paint = await this.fetch(take, frame).catch((error) => error);
    return () => {
      if (take !== this.take) return;
      const isHeld = frame >= take.first && frame < take.first + take.quality.frames;
      const fault = paint instanceof Error ? paint.message : isHeld ? "" : "This version does not hold this frame.";
      [this.message.textContent, this.canvas.style.visibility] = [fault, fault ? "hidden" : ""];
      const title = fault ? this.title : (paint() ?? this.title);
      this.caption.textContent = known.other ? `v${take.version} · ${title}` : title;
      this.figure.dataset.frame = frame;
      this.figure.classList.toggle("second", take === known.other);
      this.figure.classList.toggle("behind", frame !== state.frame);
    };
  }

  // One request at a time, and always for the latest frame, so that a scrub builds no queue.
  async refresh() {
    this.isStale = true;
    this.figure.classList.add("behind");
    delete this.figure.dataset.frame;
    if (this.isBusy) return;
    this.isBusy = true;
    while (this.isStale && known.take) {
      this.isStale = false;
      (await this.prepare(state.frame))();
      if (this.isStale) delete this.figure.dataset.frame;
    }
    this.isBusy = false;
  }
}

const cameraOf = (take) => (state.camera in take.cameras ? state.camera : take.frontal);

class Footage extends Pane {
  title = "Footage";

  async fetch(take, frame) {
    const { clientWidth, clientHeight } = this.figure;
    // Playing comes first, and a still may be sharper.
    const scale = Math.min(devicePixelRatio, (known.isPlaying ? 560 : 1400) / Math.max(clientWidth, clientHeight, 1));
    const [width, height] = [clientWidth, clientHeight].map((side) => Math.round(side * scale));
    const camera = cameraOf(take);
    if (this.loaded !== take.name) this.message.textContent = "Opening the footage…";
    const { header, buffer, start } = await packet("picture", { ...solveOf(take), frame, camera, width, height, grid: state.grid });
    return () => {
      this.loaded = take.name;
      Object.assign(this.canvas, { width: header.width, height: header.height });
      this.canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(buffer, start), header.width), 0, 0);
      return take.cameras[camera] + (header.is_dropped ? ": dropped" : "");
    };
  }
}

class Face extends Pane {
  constructor(kind, isSecond) {
    super(kind, isSecond);
    Object.assign(this, { title: kind === "actor" ? "Actor’s rig" : "Character", hottest: element("span") });
    this.key = element("div", { className: "key", hidden: true }, "0", element("i"), this.hottest);
    this.key.children[0].style.background = GRADIENT;
    this.figure.classList.add("head");
    this.figure.append(this.key);
  }

  async pick(vertex) {
    const movers = vertex === null ? null : await ask("movers", { ...solveOf(this.take), of: this.kind, vertex });
    (this.kind === "actor" ? pickMuscles : pickControls)(movers);
  }

  async fetch(take, frame) {
    this.head ??= new Head(this.canvas, (vertex) => this.pick(vertex).catch((error) => tell(error.message, "poor")));
    const [own, name] = [{ ...solveOf(take), of: this.kind, frame }, this.kind === "actor" ? `${take.name} ${take.rig}` : take.character];
    let model = null;
    if (this.loaded !== name) {
      this.message.textContent = "Preparing…";
      const mesh = await packet("mesh", own);
      model = [mesh, await pictures(mesh, own)];
    }
    const [isActor, { colour, muscle }] = [this.kind === "actor", state];
    const face = await packet("face", { ...own, ...(isActor ? { colour, muscle } : { moved: JSON.stringify(movedAt(frame)) }) });
    return () => {
      if (model) this.head.load(...model);
      this.loaded = name;
      this.head.pose(face);
      if (!isActor && take === known.take) showControls(face.header.controls);
      this.key.hidden = !(isActor && colour);
      this.hottest.textContent = `${face.header.hottest?.toFixed(1)} mm`;
      return isActor && colour ? { error: "Fit error", pull: muscle || "All muscles" }[colour] : this.title;
    };
  }
}

const panes = [false, true].flatMap((isSecond) => [new Footage("footage", isSecond), new Face("actor", isSecond), new Face("character", isSecond)]);
const shown = () => panes.filter((pane) => pane.figure.isConnected);
const has = (kind) => ({ footage: known.take.cameras.length, actor: true, character: known.take.character })[kind];
const isOn = (kind) => state.panes.split(",").includes(kind);

export function refresh(kind) {
  if (known.isPlaying) return;
  shown().filter((pane) => !kind || pane.kind === kind).forEach((pane) => pane.refresh());
}

// While playing, every pane and the curves go to a frame together.
export async function showTogether(frame) {
  const paints = await Promise.all(shown().map((pane) => pane.prepare(frame)));
  if (!known.isPlaying) return;
  set({ frame });
  paints.forEach((paint) => paint());
}

function arrange() {
  one("#stage").style.removeProperty("--columns");
  if (!known.take) return one("#stage").replaceChildren();
  const isSideBySide = known.other && state.mode === "side";
  const wanted = panes.filter(({ kind, isSecond }) => has(kind) && isOn(kind) && (isSideBySide || !isSecond));
  const inOneRow = wanted.length <= (innerWidth < 820 ? 3 : 4);
  if (inOneRow) wanted.sort((a, b) => (panes.indexOf(a) % 3) - (panes.indexOf(b) % 3));
  one("#stage").style.setProperty("--columns", inOneRow ? wanted.length : wanted.length / 2);
  one("#stage").replaceChildren(...wanted.map((pane) => pane.figure));
  for (const button of all("[data-pane]")) {
    button.hidden = !has(button.dataset.pane);
    press(button, isOn(button.dataset.pane));
  }
  one("#camera").replaceChildren(...known.take.cameras.map((name, at) => new Option(name, at)));
  one("#camera").hidden = known.take.cameras.length < 2;
  one("#grid").hidden = !has("footage");
  one("#flip").hidden = !known.other || isSideBySide;
  showChoices();
  refresh();
}

function showChoices() {
  if (!known.take) return;
  [one("#camera").value, one("#colour").value] = [cameraOf(known.take), state.colour];
  press(one("#grid"), state.grid);
  one("#flip").textContent = `Flip to v${(state.flipped ? known.take : known.other)?.version}`;
}

for (const button of all("[data-pane]")) {
  const toggled = () => ["footage", "actor", "character"].filter((kind) => isOn(kind) !== (kind === button.dataset.pane));
  button.onclick = () => toggled().some(has) && set({ panes: toggled().join() });
}
all("[data-yaw]").forEach((button) => (button.onclick = () => turn({ yaw: Number(button.dataset.yaw), pitch: 0, zoom: 1 })));
one("#camera").onchange = ({ target }) => set({ camera: Number(target.value) });
one("#colour").onchange = ({ target }) => set({ colour: target.value });
one("#grid").onclick = () => set({ grid: !state.grid });
one("#flip").onclick = () => set({ flipped: !state.flipped });
on("loaded panes mode", arrange);
on("camera grid colour flipped", showChoices);
on("frame flipped", () => refresh());
on("camera grid", () => refresh("footage"));
on("colour muscle", () => refresh("actor"));
on("moved", () => refresh("character"));
on("orbit", () => shown().forEach((pane) => pane.head?.draw()));
new ResizeObserver(() => refresh()).observe(one("#stage"));
