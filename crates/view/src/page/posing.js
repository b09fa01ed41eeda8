// The character's controls, which an artist moves and then teaches.

import { isFound, one } from "./plots.js";
import { announce, change, element, known, on, set, solveOf, state } from "./state.js";

// The least, the most and the step of each kind of slider.
const RANGES = { shape: [0, 1, 0.01], attribute: [-1, 1, 0.01], rotation: [-40, 40, 0.1], translation: [-15, 15, 0.05] };

let sliders = new Map();
let picked = null;

// Until they are taught, each frame's moves are kept in the tab, which a reload does not clear.
const keyOf = (frame) => `moved ${frame} ${known.session.name}/${state.take}`;
export const movedAt = (frame) => JSON.parse(sessionStorage.getItem(keyOf(frame)) ?? "{}");

function keep(moved, frame = state.frame) {
  sessionStorage.setItem(keyOf(frame), JSON.stringify(moved));
  announce("moved");
}

function slider({ name, kind }) {
  const [min, max, step] = RANGES[kind];
  const move = ({ target }) => Number.isFinite(target.valueAsNumber) && keep({ ...movedAt(state.frame), [name]: target.valueAsNumber });
  const inputs = [{ type: "range", min, max, step }, { type: "number", step: "any" }].map((own) => element("input", { ...own, ariaLabel: name, oninput: move }));
  return { inputs, label: element("label", {}, name, ...inputs) };
}

function filter() {
  const isPicked = (name) => !picked || picked.some((own) => name === own || name.startsWith(`${own}.`));
  sliders.forEach(({ label }, name) => (label.hidden = !isFound([name], one("#control-search").value) || !isPicked(name)));
  Object.assign(one("#picked-controls"), { hidden: !picked, textContent: "The controls that move that place ✕" });
}

export function showControls(controls) {
  if (controls.length !== sliders.size || controls.some(({ name }) => !sliders.has(name))) {
    sliders = new Map(controls.map((control) => [control.name, slider(control)]));
    one("#controls").replaceChildren(...[...sliders.values()].map(({ label }) => label));
    filter();
  }
  const moved = new Map(Object.entries(movedAt(state.frame)));
  for (const { name, value } of controls) {
    const { inputs, label } = sliders.get(name);
    const idle = inputs.filter((input) => input !== document.activeElement || !moved.has(name));
    idle.forEach((input) => (input.value = (moved.get(name) ?? value).toFixed(2)));
    label.classList.toggle("moved", moved.has(name));
  }
}

export function pickControls(movers) {
  picked = movers?.length ? movers.map(({ name }) => name) : null;
  one("#control-search").value = "";
  if (picked) set({ tab: "pose" });
  filter();
}

one("#teach").onsubmit = async (event) => {
  event.preventDefault();
  const [{ frame }, { title }] = [state, event.target.elements];
  const taught = { frame, version: solveOf(known.take).version, name: title.value.trim() || null, controls: Object.entries(movedAt(frame)) };
  if (!(await change({ action: "teach", ...taught }))) return;
  title.value = "";
  keep({}, frame);
};
// Enter in a number only ends the typing.
for (const part of [one("#controls"), one("#control-search")]) {
  part.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
}
one("#control-search").oninput = filter;
one("#picked-controls").onclick = () => pickControls(null);
one("#reset").onclick = () => keep({});
on("moved frame loaded", () => {
  if (!known.take) return;
  one("#teach-pose").disabled = one("#reset").disabled = !Object.keys(movedAt(state.frame)).length;
  [one("#teach").hidden, one("#no-character").hidden] = [!known.take.character, Boolean(known.take.character)];
});
on("tab", () => state.tab === "pose" && !state.panes.includes("character") && set({ panes: `${state.panes},character` }));
