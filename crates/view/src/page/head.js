// One head in WebGL 2. All of them turn together.

import { clamp } from "./plots.js";
import { FRAGMENT, ROW, VERTEX } from "./shaders.js";
import { addressOf, announce, answer } from "./state.js";

const CLAY = [0.56, 0.42, 0.33];
// In the face's sizes: how far away the eye is, and how much the picture shows.
const DISTANCE = 4;
const SHOWN = 1.45;
// A press that moves less than this many pixels is a click.
const CLICK = 5;

const orbit = { yaw: 0, pitch: 0, zoom: 1 };

export function turn(changes) {
  Object.assign(orbit, changes);
  announce("orbit");
}

// By columns.
function rotation() {
  const [sy, cy, sp, cp] = [Math.sin(orbit.yaw), Math.cos(orbit.yaw), Math.sin(orbit.pitch), Math.cos(orbit.pitch)];
  return [cy, sp * sy, -cp * sy, 0, cp, sp, sy, -sp * cy, cp * cy];
}

// An image, or none, for each of a mesh's groups.
export function pictures(mesh, query) {
  const picture = async (group) => createImageBitmap(await (await answer(addressOf("texture", { ...query, group }))).blob(), { premultiplyAlpha: "none" });
  return Promise.all(mesh.header.groups.map(({ has_picture }, at) => has_picture && picture(at).catch(() => null)));
}

export class Head {
  constructor(canvas, onPick) {
    const gl = canvas.getContext("webgl2");
    if (!gl) throw new Error("This browser has no WebGL 2, which the heads need.");
    Object.assign(this, { canvas, gl, program: gl.createProgram(), posedTexture: gl.createTexture(), groups: [] });
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.enable(gl.DEPTH_TEST);
    [gl.ARRAY_BUFFER, gl.ELEMENT_ARRAY_BUFFER].forEach((kind) => gl.bindBuffer(kind, gl.createBuffer()));
    for (const at of [0, 1]) {
      gl.enableVertexAttribArray(at);
      gl.vertexAttribPointer(at, 3, gl.FLOAT, false, 24, 12 * at);
    }
    gl.uniform1i(this.uniform("picture"), 1);
    this.listen(onPick);
  }

  uniform(name) {
    this.uniforms ??= {};
    return (this.uniforms[name] ??= this.gl.getUniformLocation(this.program, name));
  }

  listen(onPick) {
    const { canvas } = this;
    let [down, hasDragged] = [null, false];
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      [down, hasDragged] = [{ x: event.clientX, y: event.clientY, ...orbit }, false];
    };
    canvas.onpointermove = ({ clientX, clientY }) => {
      if (!down) return;
      hasDragged ||= Math.hypot(clientX - down.x, clientY - down.y) > CLICK;
      if (hasDragged) turn({ yaw: down.yaw + (clientX - down.x) / 130, pitch: clamp(down.pitch + (clientY - down.y) / 130, -1.4, 1.4) });
    };
    canvas.onpointerup = ({ offsetX, offsetY }) => {
      if (down && !hasDragged && this.posed) onPick(this.vertexAt(offsetX, offsetY));
      down = null;
    };
    canvas.onpointercancel = () => (down = null);
    canvas.onwheel = (event) => {
      event.preventDefault();
      turn({ zoom: clamp(orbit.zoom * (event.deltaY < 0 ? 1.12 : 1 / 1.12), 0.2, 6) });
    };
  }

  load({ header, buffer, start }, images) {
    const { gl } = this;
    this.corners = new Float32Array(buffer, start, 6 * header.corners);
    this.indices = new Uint32Array(buffer, start + this.corners.byteLength);
    gl.bufferData(gl.ARRAY_BUFFER, this.corners, gl.STATIC_DRAW);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, this.indices, gl.STATIC_DRAW);
    this.groups.forEach(({ texture }) => gl.deleteTexture(texture));
    gl.activeTexture(gl.TEXTURE1);
    this.groups = header.groups.map((group, at) => {
      const isGrey = !group.colour || (Math.max(...group.colour) - Math.min(...group.colour) < 0.02 && group.colour[0] > 0.4);
      if (!images[at]) return { ...group, colour: isGrey ? CLAY : group.colour, texture: null };
      const texture = gl.createTexture();
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, images[at]);
      gl.generateMipmap(gl.TEXTURE_2D);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
      return { ...group, texture };
    });
    Object.assign(this, { size: header.size, posed: null });
  }

  pose({ header, buffer, start }) {
    const { gl } = this;
    const given = new Float32Array(buffer, start);
    const rows = Math.ceil(given.length / 4 / ROW);
    this.posed = new Float32Array(4 * ROW * rows);
    this.posed.set(given);
    gl.activeTexture(gl.TEXTURE0);
    gl.bindTexture(gl.TEXTURE_2D, this.posedTexture);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, ROW, rows, 0, gl.RGBA, gl.FLOAT, this.posed);
    [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER].forEach((filter) => gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST));
    gl.uniform1f(this.uniform("hottest"), header.hottest ?? 1);
    this.draw();
  }

  lens() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const focal = (2 * DISTANCE * orbit.zoom * Math.min(1.2 * width, height)) / SHOWN;
    return [focal / width, focal / height, DISTANCE * this.size];
  }

  draw() {
    const { gl, canvas } = this;
    if (!this.posed) return;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix3fv(this.uniform("turn"), false, rotation());
    gl.uniform3fv(this.uniform("lens"), this.lens());
    gl.activeTexture(gl.TEXTURE1);
    for (const { first, count, colour, opacity, texture } of this.groups) {
      gl.bindTexture(gl.TEXTURE_2D, texture ?? this.posedTexture);
      gl.uniform4f(this.uniform("colour"), ...colour, opacity ?? 1);
      gl.uniform1i(this.uniform("hasPicture"), Boolean(texture));
      gl.uniform1i(this.uniform("mayBeClear"), opacity !== null);
      gl.drawElements(gl.TRIANGLES, count, gl.UNSIGNED_INT, 4 * first);
    }
  }

  // The nearest corner of the foremost triangle under a pixel, or null.
  vertexAt(x, y) {
    const [turned, [across, up, distance]] = [rotation(), this.lens()];
    const wanted = [(2 * x) / this.canvas.clientWidth - 1, 1 - (2 * y) / this.canvas.clientHeight];
    const onScreen = (corner) => {
      const vertex = this.corners[6 * corner];
      const along = (axis) => [0, 1, 2].reduce((sum, part) => sum + turned[3 * part + axis] * this.posed[8 * vertex + part], 0);
      const depth = distance - along(2);
      return { vertex, depth, x: (along(0) * across) / depth - wanted[0], y: (along(1) * up) / depth - wanted[1] };
    };
    const corners = Array.from({ length: this.corners.length / 6 }, (_, corner) => onScreen(corner));
    let best = null;
    for (let at = 0; at < this.indices.length; at += 3) {
      const own = [0, 1, 2].map((part) => corners[this.indices[at + part]]);
      const shares = own.map((_, part) => own[(part + 1) % 3].x * own[(part + 2) % 3].y - own[(part + 1) % 3].y * own[(part + 2) % 3].x);
      const nearest = own[shares.indexOf(Math.max(...shares))];
      if (shares.every((share) => share >= 0) && shares.some(Boolean) && !(best?.depth < nearest.depth)) best = nearest;
    }
    return best?.vertex ?? null;
  }
}
