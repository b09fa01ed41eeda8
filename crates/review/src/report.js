import { GRADIENT, RAMP, Timeline, all, clamp, clear, isFound, onKeys, one, tone } from "./plots.js";

function unpack({ step, levels }) {
  const bytes = atob(levels);
  return Float32Array.from({ length: bytes.length / 2 }, (_, at) => {
    const level = bytes.charCodeAt(2 * at) + 256 * bytes.charCodeAt(2 * at + 1);
    return level === 65535 ? NaN : level * step;
  });
}

const data = JSON.parse(one("#data").textContent);
const timeline = new Timeline(data.timecodes.split(" "), data.fps);
const { frames, timecodes } = timeline;
const firstFrame = Number(one("#frame").dataset.first);
const series = {
  error: [unpack(data.error)],
  regions: data.regions.map(unpack),
  slip: data.slip.map(unpack),
  muscles: data.muscles.map(unpack),
};
const video = one("video");
let now = 0;

// Drawing

function heat(millimetres) {
  const place = clamp(millimetres / data.hottest, 0, 0.999) * (RAMP.length - 1);
  const [from, to] = RAMP.slice(Math.floor(place));
  return `rgb(${from.map((level, at) => Math.round(level + (to[at] - level) * (place % 1)))})`;
}

const painters = {
  ruler: (sheet) => timeline.ruler(sheet, data.flags),
  error: (sheet) => timeline.scaled(sheet, series.error, ["good"], 1.25 * data.poor_fit, data.poor_fit),
  slip: (sheet) => timeline.scaled(sheet, series.slip, ["left", "right"], 1),
  regions({ pen, width, height }, [region]) {
    for (const { first, run, gap, most } of timeline.columns(series.regions[region], width)) {
      pen.fillStyle = gap ? tone("well") : heat(most);
      pen.fillRect(timeline.share(first) * width, 0, (run / timeline.length) * width + 1, height);
    }
  },
  muscles(sheet, muscles, track) {
    const names = track.querySelectorAll(".name");
    muscles.forEach((muscle, at) => timeline.line(sheet, series.muscles[muscle], 1, getComputedStyle(names[at]).color));
  },
};

function drawFace() {
  const { pen, width, height } = clear(one("#face"));
  const reach = [0, 1].map((axis) => Math.max(1, ...data.points.map((point) => Math.abs(point[axis]))));
  const scale = Math.min(width / reach[0], height / reach[1]) * 0.48;
  const radius = clamp(90 / Math.sqrt(data.points.length), 1.5, 4);
  for (const [left, up, miss] of data.points.slice().sort((a, b) => a[2] - b[2])) {
    pen.fillStyle = heat(miss / 100);
    pen.beginPath();
    pen.arc(width / 2 + left * scale, height / 2 - up * scale, radius, 0, 2 * Math.PI);
    pen.fill();
  }
}

function drawPlots() {
  for (const plot of all(".plot")) {
    const [kind, ...indices] = plot.dataset.plot.split(" ");
    painters[kind](clear(plot.firstChild), indices, plot.parentElement);
  }
}

// Time

function show(frame) {
  now = clamp(frame, 0, frames - 1);
  if (timeline.reveal(now)) drawPlots();
  one("main").style.setProperty("--now", `${100 * timeline.share(now + 0.5)}%`);
  one("#scrub").value = now;
  one("#frame").value = firstFrame + now;
  one("#timecode").value = timecodes[now];
  for (const output of all("[data-value]")) {
    const [kind, index = 0] = output.dataset.value.split(" ");
    const value = series[kind][index][now];
    output.value = Number.isNaN(value) ? "–" : value.toFixed(2);
  }
}

// With no video, the page keeps time itself.
const clock = { playing: false, from: 0, since: 0 };

// A seek that cuts another short may leave the earlier picture on the screen, so it waits its turn.
let waitingTime = null;
function seekVideo(time) {
  waitingTime = video.seeking ? time : null;
  if (waitingTime === null) video.currentTime = time;
}

// Browsers refuse an address that changes at every step of a scrub.
let addressing;
function seek(frame) {
  show(frame);
  Object.assign(clock, { from: now, since: performance.now() });
  if (!video.hidden) seekVideo((now + 0.5) / data.fps);
  const address = () => history.replaceState(null, "", `#frame=${firstFrame + now}`);
  if (addressing) return;
  address();
  addressing = setTimeout(() => (addressing = address()), 400);
}

function seekAddress() {
  const frame = Number.parseInt(new URLSearchParams(location.hash.slice(1)).get("frame"));
  if (Number.isInteger(frame)) seek(frame - firstFrame);
}

function follow() {
  if (!clock.playing) return;
  const own = clock.from + ((performance.now() - clock.since) / 1000) * data.fps;
  show(Math.floor(video.hidden ? own : video.currentTime * data.fps));
  if (now === frames - 1) play(false);
  requestAnimationFrame(follow);
}

function play(playing) {
  if (playing === clock.playing) return;
  clock.playing = playing;
  one("#play").textContent = playing ? "Pause" : "Play";
  if (!playing) video.pause();
  seek(playing && now === frames - 1 ? 0 : now);
  // A pause straight afterwards rejects this, which is no fault.
  if (playing && !video.hidden) video.play().catch(() => {});
  requestAnimationFrame(follow);
}

function stopAt(frame) {
  play(false);
  seek(frame);
}

function zoom(factor, about) {
  const inside = timeline.zoom(factor, about, now);
  drawPlots();
  (inside === now ? show : seek)(inside);
}

// A server that cannot send part of a file leaves a video unseekable, so from such a one the whole is fetched.
async function loadVideo(name) {
  [video.hidden, one("#no-video").hidden] = [false, true];
  const asked = location.protocol.startsWith("http") && (await fetch(name, { headers: { Range: "bytes=0-0" } }));
  video.src = asked?.status === 200 ? URL.createObjectURL(await asked.blob()) : name;
}

// Input

for (const plot of all(".plot")) {
  plot.append(document.createElement("canvas"));
  timeline.attach(plot, { seek: stopAt, zoom });
}
all("[data-frame]").forEach((button) => (button.onclick = () => seek(Number(button.dataset.frame))));
all("[data-zoom]").forEach((button) => (button.onclick = () => zoom(Number(button.dataset.zoom), now)));
one("#play").onclick = video.onclick = () => play(!clock.playing);
one("#scrub").oninput = ({ target }) => seek(Number(target.value));
one("#search").oninput = ({ target }) => {
  all("[data-names]").forEach((track) => (track.hidden = !isFound(track.dataset.names.split("|"), target.value)));
  all("#curves section").forEach((group) => (group.hidden = !group.querySelector(".curves:not([hidden])")));
  one("#no-match").hidden = Boolean(one("#curves section:not([hidden])"));
  drawPlots();
};
onKeys({ step: (frames) => stopAt(now + frames), toggle: () => play(!clock.playing) });
video.onloadedmetadata = () => seekVideo((now + 0.5) / data.fps);
video.onseeked = () => waitingTime !== null && seekVideo(waitingTime);
video.onerror = () => {
  [video.hidden, one("#no-video").hidden] = [true, false];
  one("#no-video").textContent = `${one("main").dataset.video} is not beside this page, or this browser cannot play it.`;
};
if (one("main").dataset.video) loadVideo(one("main").dataset.video).catch(video.onerror);
// A kept version lies two folders further down.
if (/\/versions\/v\d+\/[^/]*$/.test(location.pathname)) {
  all("nav a").forEach((link) => link.setAttribute("href", `../../${link.getAttribute("href")}`));
}
one(".key i").style.background = GRADIENT;
onresize = () => {
  drawPlots();
  drawFace();
};
onhashchange = seekAddress;
onresize();
show(0);
seekAddress();
