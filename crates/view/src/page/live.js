// Shows a live run's latest frame, as often as the browser can.
import { Head, pictures } from "./head.js";
import { one } from "./plots.js";
import { answer, ask, element, on, packet, tell } from "./state.js";

// The solver needs the processor more than this page does.
const LEAST_MS = 50;

const [heads, meters] = [new Map(), new Map()];

// These two give what draws it, so that the panes change together.
async function fetchHead(of) {
  if (!heads.has(of)) {
    one(`#${of}`).parentElement.hidden = false;
    const [head, mesh] = [new Head(one(`#${of}`), () => {}), await packet("mesh", { of })];
    head.load(mesh, await pictures(mesh, { of }));
    heads.set(of, head);
  }
  const face = await packet("face", { of });
  return () => heads.get(of).pose(face);
}

async function fetchFootage() {
  const { header, buffer, start } = await packet("picture", {});
  const picture = new ImageData(new Uint8ClampedArray(buffer, start), header.width);
  return () => Object.assign(one("#footage"), header).getContext("2d").putImageData(picture, 0, 0);
}

function showStatus(text, tone) {
  Object.assign(one("#status"), { textContent: text, className: `verdict ${tone}` });
}

function showCurves(curves) {
  for (const [name, value] of curves) {
    if (!meters.has(name)) {
      meters.set(name, element("progress"));
      one("#meters").append(element("label", {}, name, meters.get(name)));
    }
    meters.get(name).value = value;
  }
}

async function show() {
  const { subject, has_character, frame, sent, dropped, delay } = await ask("now", {});
  one("#subject").textContent = subject;
  if (!frame) return;
  const hasPicture = frame.camera !== null;
  const panes = await Promise.all([hasPicture && fetchFootage(), fetchHead("actor"), has_character && fetchHead("character")]);
  panes.filter(Boolean).forEach((draw) => draw());
  showStatus(...(frame.has_face ? ["Tracking", "good"] : [hasPicture ? "No face" : "No picture", "check"]));
  one("#timecode").textContent = frame.timecode;
  one("#tally").textContent = `${sent} sent · ${dropped} dropped · 95% within ${delay} ms`;
  showCurves(frame.curves);
}

async function takeNeutral() {
  const asked = answer("api/neutral", { method: "POST", headers: { "Content-Type": "application/json" }, body: "{}" });
  await asked.then(() => tell("Taking this face as the neutral."), () => tell("The run has stopped.", "poor"));
}

one("#neutral").onclick = takeNeutral;
document.onkeydown = ({ key, ctrlKey, metaKey, repeat }) => {
  if (key.toLowerCase() === "n" && !ctrlKey && !metaKey && !repeat) takeNeutral();
};
on("orbit", () => heads.forEach((head) => head.draw()));
for (;;) {
  const rested = new Promise((done) => setTimeout(() => requestAnimationFrame(done), LEAST_MS));
  await show().catch(() => showStatus("Stopped", "poor"));
  await rested;
}
