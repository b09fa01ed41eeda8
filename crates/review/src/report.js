"use strict";
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const tone = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

function unpack({ step, levels }) {
  const bytes = atob(levels);
  return Float32Array.from({ length: bytes.length / 2 }, (_, at) => {
    const level = bytes.charCodeAt(2 * at) + 256 * bytes.charCodeAt(2 * at + 1);
    return level === 65535 ? NaN : level * step;
  });
}

const data = JSON.parse(one("#data").textContent);
const timecodes = data.timecodes.split(" ");
const frames = timecodes.length;
const series = {
  error: [unpack(data.error)],
  regions: data.regions.map(unpack),
  slip: data.slip.map(unpack),
  muscles: data.muscles.map(unpack),
};
const video = one("video");
// The frames that the plots span.
const view = { first: 0, length: frames };
let now = 0;

// Drawing

const RAMP = [[24, 44, 74], [38, 130, 142], [111, 208, 140], [255, 184, 84], [255, 90, 90]];

function heat(millimetres) {
  const place = clamp(millimetres / data.hottest, 0, 0.999) * (RAMP.length - 1);
  const [from, to] = RAMP.slice(Math.floor(place));
  return `rgb(${from.map((level, at) => Math.round(level + (to[at] - level) * (place % 1)))})`;
}

function clear(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return { pen, width, height, x: (frame) => ((frame - view.first) / view.length) * width };
}

// Each run of frames that shares a pixel, with its lowest and highest value, so that no blink is lost.
function* columns(values, width) {
  const run = Math.ceil(view.length / Math.max(width, 1));
  for (let first = view.first; first < view.first + view.length; first += run) {
    const seen = values.subarray(first, first + run).filter((value) => !Number.isNaN(value));
    yield { first, run, gap: !seen.length, least: Math.min(...seen), most: Math.max(...seen) };
  }
}

function drawLine({ pen, width, height, x }, values, top, colour) {
  const y = (value) => height - 2 - (value / top) * (height - 4);
  const [line, area] = [new Path2D(), new Path2D()];
  let last = null;
  for (const { first, run, gap, least, most } of [...columns(values, width), { gap: true }]) {
    if (gap) {
      if (last !== null) area.lineTo(last, height);
      last = null;
      continue;
    }
    const at = x(first + run / 2);
    if (last === null) {
      line.moveTo(at, y(least));
      area.moveTo(at, height);
    }
    [least, most].forEach((value) => line.lineTo(at, y(value)));
    area.lineTo(at, y(most));
    last = at;
  }
  Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 1.4, lineJoin: "round", globalAlpha: 0.13 });
  pen.fill(area);
  pen.globalAlpha = 1;
  pen.stroke(line);
}

function drawScaled(sheet, curves, least, colours) {
  const top = curves.reduce((top, values) => values.reduce((top, value) => (value > top ? value : top), top), least);
  curves.forEach((values, at) => drawLine(sheet, values, top, tone(colours[at])));
  sheet.pen.fillStyle = tone("faint");
  sheet.pen.fillText(top.toFixed(1), 5, 13);
}

const painters = {
  ruler({ pen, width, height, x }) {
    for (const { verdict, ranges } of data.flags.slice().reverse()) {
      pen.fillStyle = tone(verdict === "good" ? "note" : verdict);
      ranges.forEach(([first, last]) => pen.fillRect(x(first), height - 9, Math.max(2, x(last + 1) - x(first)), 9));
    }
    const second = Math.round(data.fps);
    const steps = [1, 2, 5, 10, second / 2, ...[1, 2, 5, 10, 30, 60, 120, 300, 1800].map((count) => count * second)];
    const step = Math.round(steps.find((step) => (step / view.length) * width > 95) ?? frames);
    pen.fillStyle = tone("faint");
    for (let frame = Math.ceil(view.first / step) * step; frame < view.first + view.length; frame += step) {
      pen.fillRect(x(frame + 0.5), 0, 1, 18);
      if (x(frame) + 80 < width) pen.fillText(timecodes[frame], x(frame + 0.5) + 4, 14);
    }
  },
  error: (sheet) => drawScaled(sheet, series.error, 0.6, ["good"]),
  slip: (sheet) => drawScaled(sheet, series.slip, 1, ["left", "right"]),
  regions({ pen, width, height, x }, [region]) {
    for (const { first, run, gap, most } of columns(series.regions[region], width)) {
      pen.fillStyle = gap ? tone("well") : heat(most);
      pen.fillRect(x(first), 0, x(first + run) - x(first) + 1, height);
    }
  },
  muscles(sheet, muscles, track) {
    const names = track.querySelectorAll(".name");
    muscles.forEach((muscle, at) => drawLine(sheet, series.muscles[muscle], 1, getComputedStyle(names[at]).color));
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
  if (now < view.first || now >= view.first + view.length) {
    view.first = clamp(now - Math.floor(view.length / 4), 0, frames - view.length);
    drawPlots();
  }
  one("main").style.setProperty("--now", `${(100 * (now + 0.5 - view.first)) / view.length}%`);
  one("#scrub").value = now;
  one("#frame").value = Number(one("#frame").dataset.first) + now;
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

function seek(frame) {
  show(frame);
  Object.assign(clock, { from: now, since: performance.now() });
  if (!video.hidden) seekVideo((now + 0.5) / data.fps);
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

function zoom(factor, about) {
  const length = clamp(Math.round(view.length / factor), Math.min(12, frames), frames);
  view.first = clamp(Math.round(about - ((about - view.first) * length) / view.length), 0, frames - length);
  view.length = length;
  drawPlots();
  const inside = clamp(now, view.first, view.first + length - 1);
  (inside === now ? show : seek)(inside);
}

// Input

for (const plot of all(".plot")) {
  plot.append(document.createElement("canvas"));
  const frameAt = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    return view.first + Math.floor(clamp((clientX - left) / width, 0, 0.99999) * view.length);
  };
  plot.onpointerdown = (event) => {
    plot.setPointerCapture(event.pointerId);
    play(false);
    seek(frameAt(event));
  };
  plot.onpointermove = (event) => {
    if (plot.hasPointerCapture(event.pointerId)) seek(frameAt(event));
  };
  plot.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.25 : 0.8, frameAt(event));
  };
}
all("[data-frame]").forEach((button) => (button.onclick = () => seek(Number(button.dataset.frame))));
all("[data-zoom]").forEach((button) => (button.onclick = () => zoom(Number(button.dataset.zoom), now)));
one("#play").onclick = video.onclick = () => play(!clock.playing);
one("#scrub").oninput = ({ target }) => seek(Number(target.value));
onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.altKey || event.metaKey || !(step || event.key === " ")) return;
  event.preventDefault();
  play(!step && !clock.playing);
  if (step) seek(now + step * (event.shiftKey ? 10 : 1));
};
video.onseeked = () => {
  if (waitingTime !== null) seekVideo(waitingTime);
  if (!clock.playing && !video.seeking) show(Math.floor(video.currentTime * data.fps));
};
video.onerror = () => {
  [video.hidden, one("#no-video").hidden] = [true, false];
  one("#no-video").textContent = `${one("main").dataset.video} is not beside this page, or this browser cannot play it.`;
};
if (one("main").dataset.video) {
  [video.hidden, one("#no-video").hidden] = [false, true];
  video.src = one("main").dataset.video;
}
one(".key i").style.background = `linear-gradient(to right, ${RAMP.map((colour) => `rgb(${colour})`)})`;
onresize = () => {
  drawPlots();
  drawFace();
};
onresize();
show(0);
