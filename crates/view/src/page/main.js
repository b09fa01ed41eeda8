// The session's takes, and which of their solves are shown.

import "./inspector.js";
import { Timeline, all, clamp, isFound, one } from "./plots.js";
import { addressed, announce, ask, change, element, known, on, press, set, state, tell } from "./state.js";
import { stop } from "./transport.js";

// How often the files are looked at for changes from outside, and how often during a change of the page's own.
const WATCH_MS = 2000;
const BUSY_MS = 400;

let changing = 0;
let loading = 0;

function showTakes() {
  const { name, takes, undo } = known.session;
  const choose = (take) => take !== state.take && set({ take, frame: 0, version: 0, other: 0, from: -1, to: -1 });
  const item = ({ name, verdict, figures, is_locked }) => {
    const words = figures ? `${figures.frames} frames · ${figures.fit_error.toFixed(2)} mm${is_locked ? " · locked" : ""}` : "failed";
    const properties = { className: `item ${verdict}`, ariaCurrent: name === state.take, onclick: () => choose(name) };
    return element("button", properties, element("i", { title: verdict }), element("span", {}, element("b", {}, name), element("small", {}, words)));
  };
  one("#takes").replaceChildren(...takes.filter((take) => isFound([take.name], one("#take-search").value)).map(item));
  one("#take-menu").replaceChildren(...takes.map((take) => new Option(`${take.name} (${take.verdict})`, take.name, false, take.name === state.take)));
  one("#take-menu").onchange = ({ target }) => choose(target.value);
  one("#session").textContent = name;
  showUndo(undo);
}

function showUndo(undo) {
  Object.assign(one("#undo"), { disabled: !undo || !known.take, title: undo ?? "" });
}

function showTake() {
  const { take, other } = known;
  document.title = `${state.take} · Mimetic`;
  one("#name").textContent = state.take;
  const verdict = take?.quality.verdict ?? "failed";
  Object.assign(one("#verdict"), { textContent: verdict, className: `verdict ${verdict}` });
  one("#locked").hidden = !take?.is_locked;
  one("#summary").textContent = take ? `${take.quality.frames} frames at ${Number(take.fps.toFixed(3))} · fit error ${take.quality.fit_error[0].toFixed(2)} mm` : "";
  const versions = take?.versions ?? [];
  const option = (chosen) => (number) => new Option(`v${number}${number === take.present ? " (present)" : ""}`, number, false, number === chosen?.version);
  one("#version").replaceChildren(...versions.map(option(take)));
  one("#other").replaceChildren(new Option("none", 0), ...versions.filter((number) => number !== take.version).map(option(other)));
  all("#version, #other").forEach((select) => (select.parentElement.hidden = versions.length < 2));
  one("#modes").hidden = !other;
  one(".tools").hidden = one(".transport").hidden = !take;
  all("[data-mode]").forEach((button) => press(button, button.dataset.mode === state.mode));
}

async function load() {
  const own = ++loading;
  stop();
  const listed = known.session.takes.find(({ name }) => name === state.take);
  const solve = (version) => ask("take", { take: state.take, version: version || undefined });
  const take = await (listed?.figures === null ? new Error(listed.failure) : solve(state.version).catch((error) => error));
  const other = take.versions?.includes(state.other) && state.other !== take.version ? await solve(state.other).catch(() => null) : null;
  if (own !== loading) return;
  const isSame = known.take?.name === take.name && known.take?.timecodes === take.timecodes;
  Object.assign(known, { take: take instanceof Error ? null : take, other });
  if (known.take) {
    if (!isSame) known.timeline = new Timeline(take.timecodes.split(" "), take.fps);
    state.frame = clamp(state.frame, take.first, take.first + take.quality.frames - 1);
  }
  showTakes();
  showTake();
  announce("loaded");
  if (!known.take) one("#stage").append(element("div", { className: "pane" }, element("p", {}, take.message)));
}

async function look() {
  const [before, seen] = [known.session, loading];
  const session = (known.session = await ask("session", { take: state.take }));
  const progress = session.progress ?? (changing ? "Working…" : "");
  Object.assign(one("#progress"), { textContent: progress, hidden: !progress });
  if (session.key !== before?.key) showTakes();
  showUndo(session.undo);
  const isBehind = session.revision && session.revision !== known.take?.revision;
  if (isBehind && !progress && seen === loading) await load();
}

const complain = (error) => tell(error.message, "poor");

async function watch() {
  if (!document.hidden) await look().catch(complain);
  setTimeout(watch, changing || known.session.progress ? BUSY_MS : WATCH_MS);
}

one("#take-search").oninput = showTakes;
one("#version").onchange = ({ target }) => set({ version: Number(target.value) === known.take.present ? 0 : Number(target.value) });
one("#other").onchange = ({ target }) => set({ other: Number(target.value), tab: "notes", flipped: false });
one("#undo").onclick = () => change({ action: "undo" });
all("[data-mode]").forEach((button) => (button.onclick = () => set({ mode: button.dataset.mode, flipped: false })));
addEventListener("keydown", (event) => {
  if (event.target.closest?.("input:not([type=range]), select")) return;
  const [key, isHeld] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
  if (key === "z" && isHeld && !event.shiftKey) one("#undo").click();
  if (key === "f" && !isHeld && !one("#flip").hidden) one("#flip").click();
});
onhashchange = () => set(addressed());
on("changing", () => {
  changing += 1;
  Object.assign(one("#progress"), { textContent: "Working…", hidden: false });
});
on("changed", (mayDiffer) => {
  changing -= 1;
  one("#progress").hidden = true;
  // A refused change reloads too, which puts its field back.
  if (mayDiffer) load().then(look).catch(complain);
});
on("mode", showTake);

known.session = await ask("session", {});
const asked = addressed();
Object.assign(state, asked, { take: asked.take || (known.session.takes.find(({ figures }) => figures) ?? known.session.takes[0]).name });
on("take version other", load);
await load();
watch();
