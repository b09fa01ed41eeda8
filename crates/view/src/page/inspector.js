// The side panel: what is wrong with a take, and the forms that change it.

import { all, one } from "./plots.js";
import { ask, change, element, goTo, known, on, press, set, solveOf, state } from "./state.js";

// A take that is in trouble throughout has thousands.
const MOST_RANGES = 200;
const MOST_MUSCLES = 8;

const faint = (text) => element("p", { className: "faint" }, text);
const warning = (text, tone = "check") => element("p", { className: `warning ${tone}` }, text);
const fill = (selector, items, empty) => one(selector).replaceChildren(...(items.length ? items : [faint(empty)]));

function removable(kind, index, label) {
  const remove = element("button", { className: "remove", ariaLabel: `Remove this ${kind}`, onclick: () => change({ action: "remove", kind, index }) }, "✕");
  return element("div", { className: "item" }, element("span", {}, label), remove);
}

function showFlags({ quality, first, constraints }) {
  const rank = ({ verdict }) => ["poor", "check", "good"].indexOf(verdict);
  const ranges = quality.flags.flatMap((flag) => flag.ranges.map(([from, to]) => ({ ...flag, from: first + from, to: first + to })));
  const item = ({ label, meaning, verdict, from, to }) => {
    const choose = () => [set({ from, to }), goTo(from)];
    const words = element("span", {}, label, element("small", { className: "why" }, `${meaning}.`));
    return element("button", { className: `item ${verdict === "good" ? "note" : verdict}`, onclick: choose }, element("i"), words, element("small", {}, from === to ? `${from}` : `${from}..${to}`));
  };
  const items = ranges.sort((a, b) => rank(a) - rank(b) || a.from - b.from).slice(0, MOST_RANGES).map(item);
  if (ranges.length > MOST_RANGES) items.push(faint(`And ${ranges.length - MOST_RANGES} more, which the timeline shows.`));
  fill("#flags", items, constraints.length ? "None. The take was judged before its constraints." : "None: the face was seen throughout, and the rig follows it.");
}

async function showNotes(take) {
  const failure = known.session.takes.find(({ name }) => name === take.name)?.failure;
  const own = [...(failure ? [`Its last solve failed, so this is an earlier one.\n${failure}`] : []), ...take.quality.warnings];
  one("#warnings").replaceChildren(...own.map((text) => warning(text)));
  const notes = await ask("notes", { ...solveOf(take), frame: state.frame }).catch((error) => error);
  if (take !== known.take) return;
  const { warnings = [], remarks = [] } = notes;
  const cards = () => (notes instanceof Error ? [warning(notes.message, "poor")] : warnings.map((text) => warning(text)));
  one("#warnings").append(...cards());
  one("#pose-warnings").replaceChildren(...cards());
  one("#poses").hidden = notes instanceof Error && !take.poses.length;
  one("#remarks").replaceChildren(...remarks.map((text) => warning(text, "note")));
  one("#matching").hidden = !remarks.length;
}

async function showComparison(take, other) {
  one("#comparison").replaceChildren();
  if (!other) return;
  const found = await ask("comparison", { ...solveOf(other), other: take.version }).catch((error) => ({ notes: [error.message], peaks: [], muscles: [], changed: [] }));
  if (take !== known.take) return;
  const muscle = ({ name, largest, at }) => {
    const choose = () => [goTo(at), set({ search: name })];
    return element("button", { className: "item", onclick: choose }, element("span", {}, name), element("small", {}, `${largest > 0 ? "+" : ""}${largest.toFixed(2)} at ${at}`));
  };
  one("#comparison").replaceChildren(
    element("h2", {}, `Version ${take.version} against ${other.version}`),
    element("p", { className: "finding" }, found.verdict ?? ""),
    ...[...(found.changed.length ? [`Changed: ${found.changed.join(", ")}.`] : []), ...found.notes].map(faint),
    element("h2", {}, "Frames that differ most"),
    found.peaks.length
      ? element("div", { className: "peaks" }, ...found.peaks.map((frame) => element("button", { className: "button", onclick: () => goTo(frame) }, `${frame}`)))
      : faint("None."),
    element("h2", { hidden: !found.muscles.length }, "Muscles that differ most"),
    ...found.muscles.slice(0, MOST_MUSCLES).map(muscle),
  );
}

// A new solve is set beside the one before.
async function solve(action) {
  const { name, present } = known.take;
  if ((await change(action)) && name === state.take) set({ version: 0, other: present, mode: state.other ? state.mode : "flip", flipped: false });
}

function loss({ name, weight }) {
  const input = element("input", { type: "number", min: 0, step: "any", value: weight, required: true, name });
  // The arrows would step by 1, and solve at each step.
  input.addEventListener("keydown", (event) => ["ArrowUp", "ArrowDown"].includes(event.key) && event.preventDefault());
  input.onchange = () => input.reportValidity() && solve({ action: "weigh", loss: name, weight: input.valueAsNumber });
  return element("label", {}, name, input);
}

function offer(select, names) {
  const chosen = select.value;
  select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
}

function show() {
  const { take, other } = known;
  one("aside").hidden = !take;
  if (!take) return;
  showFlags(take);
  showNotes(take);
  showComparison(take, other);
  all("[data-file]").forEach((label) => (label.textContent = take.files[label.dataset.file] ?? ""));
  const pose = ({ name, take: where, frame }, at) => {
    const visit = () => (where === state.take ? goTo(frame) : set({ take: where, frame, version: 0, other: 0 }));
    const isHere = frame !== null && known.session.takes.some((own) => own.name === where);
    return removable("pose", at, isHere ? element("button", { onclick: visit, className: "link" }, name) : name);
  };
  fill("#poses", take.poses.map(pose), "None yet.");
  fill("#constraints", take.constraints.map((line, at) => removable("constraint", at, line)), "None yet.");
  fill("#edits", take.edits.map((line, at) => removable("edit", at, line)), "None yet.");
  one("#losses").replaceChildren(...take.losses.map(loss));
  one("#is-locked").hidden = !take.is_locked;
  all("#solve fieldset, #constraints button").forEach((part) => (part.disabled = take.is_locked));
  offer(one("#muscle-names"), [...new Set(take.muscles.flatMap(({ name, source }) => [name, source]))]);
  offer(one("[name=region]"), take.regions);
  offer(one("[name=format]"), take.formats);
  one("#solve-command").textContent = take.commands.solve ?? "The take was not found. Say where it is, with --footage.";
  showForms();
}

// Only the fields that apply are shown, and only those are checked.
function reveal(part, isShown) {
  part.hidden = !isShown;
  part.querySelectorAll("input, select").forEach((field) => (field.disabled = !isShown));
}

function showForms() {
  const [{ type }, { action, amount, scope }, { format, names }] = ["#constrain", "#add-edit", "#write"].map((form) => one(form).elements);
  all("[data-for]").forEach((label) => reveal(label, label.dataset.for === type.value));
  reveal(amount.parentElement, action.value !== "mute");
  reveal(one("#add-edit .range"), scope.value === "range");
  ["from", "to"].forEach((end) => all(`[name=${end}]`).forEach((field) => (field.value = state[end] < 0 ? "" : state[end])));
  one("#export-command").textContent = `${known.take?.commands.export} --names ${names.value} -o FILE${format.value}`;
  all("[data-tab]").forEach((tab) => press(tab, tab.dataset.tab === state.tab));
  all("aside section").forEach((section) => (section.hidden = section.id !== state.tab));
}

function onSubmit(selector, submit) {
  one(selector).onchange = showForms;
  one(selector).onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  };
}

all(".range").forEach((place) => place.append(one("#range").content.cloneNode(true)));
all("[data-here]").forEach((button) => (button.onclick = () => set({ [button.dataset.here]: state.frame })));
all(".range input").forEach((field) => (field.oninput = () => set({ [field.name]: field.value ? Number.parseInt(field.value) : -1 })));
all("[data-tab]").forEach((tab) => (tab.onclick = () => set({ tab: tab.dataset.tab })));
onSubmit("#constrain", ({ from, to, value, ...fields }) => {
  solve({ action: "add", kind: "constraint", fields: { ...fields, range: `${from}..${to}`, value: value && Number(value) } });
});
onSubmit("#add-edit", ({ muscles, action, amount, scope, from, to }) => {
  const [takes, range] = [scope === "all" ? undefined : [state.take], scope === "range" ? `${from}..${to}` : undefined];
  change({ action: "add", kind: "edit", fields: { muscles, takes, range, [action]: action === "mute" || Number(amount) } });
});
onSubmit("#write", async (fields) => {
  const done = await change({ action: "export", version: solveOf(known.take).version, ...fields });
  one("#exported").replaceChildren(...(done ? [warning(done.said, "good"), ...done.notes.map((text) => warning(text, "note"))] : []));
});
on("loaded", show);
on("tab from to", showForms);
on("muscle", () => state.muscle && all("[name=muscles]").forEach((field) => (field.value = state.muscle)));
