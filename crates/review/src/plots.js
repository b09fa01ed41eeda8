// Curves against time, for the report and the viewer.

export const one = (selector) => document.querySelector(selector);
export const all = (selector) => [...document.querySelectorAll(selector)];
export const tone = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

export const RAMP = [[24, 44, 74], [38, 130, 142], [111, 208, 140], [255, 184, 84], [255, 90, 90]];
export const GRADIENT = `linear-gradient(to right, ${RAMP.map((colour) => `rgb(${colour})`)})`;
// A finger must move this many pixels sideways to scrub, since it may mean to scroll the page.
const DRAG = 8;

export function clear(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return { pen, width, height };
}

// Whether any of these names holds every word that was typed, whatever the letter case and the punctuation.
export function isFound(names, typed) {
  const plain = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return names.some((name) => typed.split(/\s+/).every((word) => plain(name).includes(plain(word))));
}

// Space and the arrows belong to a control that has the focus, if it has a use for them.
export function onKeys({ step, toggle }) {
  addEventListener("keydown", (event) => {
    const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.altKey || event.metaKey || event.ctrlKey || !(way || event.key === " ")) return;
    if (event.target.closest?.(way ? "input:not(#scrub), select, textarea" : "a, button, input, select, summary, textarea")) return;
    event.preventDefault();
    if (way) step(way * (event.shiftKey ? 10 : 1));
    else toggle();
  });
  all("[data-step]").forEach((button) => (button.onclick = () => step(Number(button.dataset.step))));
}

// The frames that a page's plots span.
export class Timeline {
  constructor(timecodes, fps) {
    Object.assign(this, { timecodes, fps, frames: timecodes.length, first: 0, length: timecodes.length });
  }

  share(frame) {
    return (frame - this.first) / this.length;
  }

  // Gives whether the span had to move.
  reveal(frame) {
    if (frame >= this.first && frame < this.first + this.length) return false;
    this.first = clamp(frame - Math.floor(this.length / 4), 0, this.frames - this.length);
    return true;
  }

  // Gives the frame within the new span that is nearest to `now`.
  zoom(factor, about, now) {
    const length = clamp(Math.round(this.length / factor), Math.min(12, this.frames), this.frames);
    this.first = clamp(Math.round(about - this.share(about) * length), 0, this.frames - length);
    this.length = length;
    return clamp(now, this.first, this.first + length - 1);
  }

  // Each run of frames that shares a pixel, with its lowest and highest value, so that no blink is lost.
  *columns(values, width) {
    const [run, end] = [Math.ceil(this.length / Math.max(width, 1)), this.first + this.length];
    for (let first = this.first; first < end; first += run) {
      let [least, most] = [Infinity, -Infinity];
      for (let frame = first; frame < Math.min(first + run, end); frame++) {
        if (values[frame] < least) least = values[frame];
        if (values[frame] > most) most = values[frame];
      }
      yield { first, run, gap: least > most, least, most };
    }
  }

  line({ pen, width, height }, values, top, colour) {
    const y = (value) => height - 2 - (value / top) * (height - 4);
    const [line, area] = [new Path2D(), new Path2D()];
    let last = null;
    for (const { first, run, gap, least, most } of [...this.columns(values, width), { gap: true }]) {
      if (gap) {
        if (last !== null) area.lineTo(last, height);
        last = null;
        continue;
      }
      const at = this.share(first + run / 2) * width;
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

  // To the height of the highest value, which is at least `least`. A `limit` is drawn across it.
  scaled(sheet, curves, colours, least, limit) {
    const { pen, width, height } = sheet;
    const top = curves.reduce((top, values) => values.reduce((top, value) => (value > top ? value : top), top), least);
    curves.forEach((values, at) => this.line(sheet, values, top, tone(colours[at])));
    pen.fillStyle = tone("faint");
    const y = Math.round(height - 2 - ((limit ?? 0) / top) * (height - 4));
    if (y > 16) pen.fillText(top.toFixed(1), 5, 13);
    if (limit === undefined) return;
    pen.fillStyle = tone("poor");
    for (let x = 0; x < width; x += 8) pen.fillRect(x, y, 5, 1);
    pen.textAlign = "right";
    pen.fillText(`limit ${limit.toFixed(1)} mm`, width - 5, y + (y < height / 2 ? 13 : -4));
  }

  ruler({ pen, width, height }, flags) {
    const x = (frame) => this.share(frame) * width;
    for (const { verdict, ranges } of flags.slice().reverse()) {
      pen.fillStyle = tone(verdict === "good" ? "note" : verdict);
      ranges.forEach(([first, last]) => pen.fillRect(x(first), height - 9, Math.max(2, x(last + 1) - x(first)), 9));
    }
    const second = Math.round(this.fps);
    const steps = [1, 2, 5, 10, second / 2, ...[1, 2, 5, 10, 30, 60, 120, 300, 1800].map((count) => count * second)];
    const step = Math.round(steps.find((step) => (step / this.length) * width > 95) ?? this.frames);
    pen.fillStyle = tone("faint");
    for (let frame = Math.ceil(this.first / step) * step; frame < this.first + this.length; frame += step) {
      pen.fillRect(x(frame + 0.5), 0, 1, 18);
      if (x(frame) + 80 < width) pen.fillText(this.timecodes[frame], x(frame + 0.5) + 4, 14);
    }
  }

  // Lets a plot be scrubbed, and zoomed with Ctrl and the wheel.
  attach(plot, { seek, zoom }) {
    const frameAt = ({ clientX }) => {
      const { left, width } = plot.getBoundingClientRect();
      return this.first + Math.floor(clamp((clientX - left) / width, 0, 0.99999) * this.length);
    };
    let [down, isScrubbing] = [null, false];
    plot.onpointerdown = (event) => {
      plot.setPointerCapture(event.pointerId);
      [down, isScrubbing] = [event, event.pointerType !== "touch"];
      if (isScrubbing) seek(frameAt(event));
    };
    plot.onpointermove = (event) => {
      if (!down) return;
      isScrubbing ||= Math.abs(event.clientX - down.clientX) > Math.max(DRAG, 2 * Math.abs(event.clientY - down.clientY));
      if (isScrubbing) seek(frameAt(event));
    };
    plot.onpointerup = (event) => {
      if (down && !isScrubbing && Math.abs(event.clientY - down.clientY) < DRAG) seek(frameAt(event));
      down = null;
    };
    plot.onpointercancel = () => (down = null);
    plot.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoom(event.deltaY < 0 ? 1.25 : 0.8, frameAt(event));
    };
  }
}
