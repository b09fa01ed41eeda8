// What is being looked at, which the address holds, and the way to the server.

import { one } from "./plots.js";

const USUAL = {
  take: "", frame: 0, version: 0, other: 0, mode: "side", flipped: false, panes: "footage,actor,character", camera: -1,
  grid: true, colour: "", muscle: "", search: "", tab: "notes", sound: true, from: -1, to: -1,
};
// Browsers refuse an address that changes at every step of a scrub.
const ADDRESS_MS = 250;

export const state = { ...USUAL };
// What the server last said.
export const known = { session: null, take: null, other: null, timeline: null };

const listeners = [];
// `topics` are keys of the state, or what is announced.
export const on = (topics, listener) => listeners.push([topics.split(" "), listener]);
export function announce(topics, detail) {
  listeners.filter(([own]) => own.some((topic) => topics.split(" ").includes(topic))).forEach(([, listener]) => listener(detail));
}
export const goTo = (frame) => announce("sought", frame);

function writeAddress() {
  const unusual = Object.entries(state).filter(([key, value]) => value !== USUAL[key]);
  history.replaceState(null, "", `#${new URLSearchParams(unusual)}`);
}

let addressing = null;
export function set(changes) {
  const changed = Object.keys(changes).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  if (addressing === null || changed.some((key) => key !== "frame")) writeAddress();
  addressing ??= setTimeout(() => {
    addressing = null;
    writeAddress();
  }, ADDRESS_MS);
  announce(changed.join(" "));
}

export function addressed() {
  const given = new URLSearchParams(location.hash.slice(1));
  const read = { string: String, number: (text) => Number.parseInt(text) || 0, boolean: (text) => text === "true" };
  return Object.fromEntries(Object.entries(USUAL).map(([key, usual]) => [key, given.has(key) ? read[typeof usual](given.get(key)) : usual]));
}

// Text always goes in as text.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null));
  return made;
}

export const press = (button, isPressed) => button.setAttribute("aria-pressed", isPressed);

let fading;
export function tell(text, tone = "good") {
  clearTimeout(fading);
  Object.assign(one("#toast"), { textContent: text, className: `toast ${tone}`, hidden: false, onclick: () => (one("#toast").hidden = true) });
  if (tone === "good") fading = setTimeout(one("#toast").onclick, 5000);
}

export const addressOf = (part, query) => `api/${part}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined))}`;
// The present solve needs no number, which saves the server looking for it.
export const solveOf = (take) => ({ take: take.name, version: take.version === take.present ? undefined : take.version });

export async function answer(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The viewer has stopped. Run `mimetic view` again.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const ask = async (part, query) => (await answer(addressOf(part, query))).json();

// A JSON header, and the bytes after it.
export async function packet(part, query) {
  const buffer = await (await answer(addressOf(part, query))).arrayBuffer();
  const start = 4 + new DataView(buffer).getUint32(0, true);
  return { header: JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, start - 4))), buffer, start };
}

// Gives what the server says of a change, or null if that was refused, which the user is then told.
export async function change(action) {
  const body = JSON.stringify({ take: known.take.name, revision: known.take.revision, ...action });
  one("#toast").hidden = true;
  announce("changing");
  try {
    const done = await (await answer("api/change", { method: "POST", headers: { "Content-Type": "application/json" }, body })).json();
    tell(done.said);
    return done;
  } catch (error) {
    tell(error.message, "poor");
    return null;
  } finally {
    announce("changed", action.action !== "export");
  }
}
