import { RAMP } from "./plots.js";

// The posed vertices come as a texture, so a frame is one upload however many corners share each.
export const ROW = 2048;

export const VERTEX = `#version 300 es
uniform highp sampler2D posed;
uniform mat3 turn;
uniform vec3 lens; // across, up, distance
layout(location = 0) in vec3 corner; // vertex, u, v
layout(location = 1) in vec3 cornerMarks;
out vec3 normal, marks;
out vec2 uv, heat;
vec4 texel(int at) { return texelFetch(posed, ivec2(at % ${ROW}, at / ${ROW}), 0); }
void main() {
  vec4 own = texel(2 * int(corner.x));
  vec3 place = turn * own.xyz;
  float depth = lens.z - place.z;
  gl_Position = vec4(place.xy * lens.xy, 1.05 * depth - 0.41 * lens.z, depth);
  normal = turn * texel(2 * int(corner.x) + 1).xyz;
  heat = own.w < 0.0 ? vec2(0.0) : vec2(own.w, 1.0);
  marks = cornerMarks;
  uv = corner.yz;
}`;

export const FRAGMENT = `#version 300 es
precision highp float;
uniform sampler2D picture;
uniform vec4 colour;
uniform bool hasPicture, mayBeClear;
uniform float hottest;
in vec3 normal, marks;
in vec2 uv, heat;
out vec4 pixel;
const vec3 RAMP[${RAMP.length}] = vec3[](${RAMP.map((colour) => `vec3(${colour}) / 255.0`)});
vec3 linear(vec3 shown) { return pow(shown, vec3(2.2)); }
void main() {
  vec4 base = colour;
  float gloss = 0.05, sharpness = 18.0;
  if (hasPicture) {
    vec4 painted = texture(picture, uv);
    base *= vec4(linear(painted.rgb), painted.a);
  } else if (marks.x >= 0.5) {
    float facing = sqrt(max(1.0 - dot(marks.yz, marks.yz), 0.0));
    base.rgb = mix(mix(vec3(0.8), vec3(0.04, 0.09, 0.15), smoothstep(0.88, 0.9, facing)), vec3(0.002), smoothstep(0.982, 0.988, facing));
    gloss = 0.7, sharpness = 400.0;
  } else {
    vec2 mouth = clamp(marks.yz, 0.0, 1.0);
    base.rgb = mix(mix(base.rgb, vec3(0.2, 0.035, 0.04), mouth.y), vec3(0.8, 0.76, 0.66), mouth.x);
    gloss += 0.25 * mouth.x, sharpness += 60.0 * mouth.x;
  }
  if (mayBeClear && base.a < 0.4) discard;
  if (heat.y > 0.01) {
    float along = clamp(heat.x / heat.y / hottest, 0.0, 0.999) * ${RAMP.length - 1}.0;
    base.rgb = mix(base.rgb, linear(mix(RAMP[int(along)], RAMP[int(along) + 1], fract(along))), 0.92 * heat.y);
  }
  vec3 towards = normalize(normal) * (gl_FrontFacing ? 1.0 : -1.0);
  const vec3 KEY = normalize(vec3(-0.45, 0.5, 0.78)), FILL = normalize(vec3(0.85, -0.05, 0.5));
  vec3 light = vec3(0.09, 0.095, 0.11) * (1.2 + 0.6 * towards.y) + vec3(0.98, 0.93, 0.86) * max(dot(towards, KEY), 0.0)
    + vec3(0.16, 0.2, 0.27) * max(dot(towards, FILL), 0.0);
  float glint = gloss * pow(max(dot(towards, normalize(KEY + vec3(0.0, 0.0, 1.0))), 0.0), sharpness);
  pixel = vec4(pow(base.rgb * light + glint, vec3(1.0 / 2.2)), 1.0);
}`;
