// Unpacks a scene and assembles a panel's figure at one step of the slider. Python has computed
// every number, so this only looks them up. Two small DOM helpers come last.

const ARRAY_TYPES = {
  f4: Float32Array,
  f8: Float64Array,
  i1: Int8Array,
  i2: Int16Array,
  i4: Int32Array,
  u1: Uint8Array,
  u2: Uint16Array,
  u4: Uint32Array,
};

function unpackArray({ dtype, bdata, shape }) {
  const text = atob(bdata);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const flat = new ARRAY_TYPES[dtype](bytes.buffer);
  const [rows, width] = String(shape ?? "")
    .split(",")
    .map(Number);
  if (!width) return flat;
  return Array.from({ length: rows }, (_, row) => flat.subarray(row * width, (row + 1) * width));
}

/**
 * Parse a scene's JSON and apply the colours and scale of `look` ({ink, paper, scale}). With no
 * `look`, the scene is for white paper.
 */
export function unpack(text, look = {}) {
  const scene = JSON.parse(text);
  const scale = look.scale ?? 1;
  const colours = new Map([
    [scene.ink, look.ink ?? scene.ink],
    [scene.paper, look.paper ?? "#ffffff"],
  ]);
  const revive = (value, key) => {
    if (typeof value === "string") return colours.get(value) ?? value;
    if (value === null || typeof value !== "object") return value;
    if (value.bdata !== undefined) return unpackArray(value);
    for (const name of Object.keys(value)) value[name] = revive(value[name], name);
    if (key.endsWith("font") && value.size) value.size *= scale;
    if (key === "line" && typeof value.width === "number") value.width *= scale * scale;
    return value;
  };
  return revive(scene, "");
}

/** Return a trace's points from the panel's cloud, as `Cloud.points` does in scene.py. */
function cloudPoints({ pairs, errors }, { weights, kept_only: keptOnly }) {
  const rows = [];
  const customdata = [];
  for (let row = 0; row < pairs.first.length; row++) {
    const i = pairs.first[row];
    const j = pairs.second[row];
    if (keptOnly && !(weights[i] > 0 && weights[j] > 0)) continue;
    rows.push(row);
    customdata.push([i, j, errors[i], errors[j], weights[i], weights[j]]);
  }
  const pick = (values) => (keptOnly ? Float32Array.from(rows, (row) => values[row]) : values);
  return { x: pick(pairs.kappa), y: pick(pairs.error), customdata };
}

/** Set the value at a dotted path, copying each container on the way to leave the scene intact. */
export function setPath(root, path, value) {
  const parts = path.split(".");
  const last = parts.pop();
  let target = root;
  for (const part of parts) {
    const inner = target[part];
    target = target[part] = Array.isArray(inner) ? [...inner] : { ...inner };
  }
  target[last] = value;
}

/**
 * Return a panel's figure at one step, as a new object that Plotly may change. Unchanged arrays are
 * shared, which tells Plotly to skip them.
 */
export function figureAt(panel, step) {
  const { template, ...layout } = panel.figure.layout;
  const figure = {
    title: panel.title,
    caption: panel.caption,
    data: panel.figure.data.map((trace) => ({ ...trace })),
    layout: { ...structuredClone(layout), template },
  };
  for (const [path, value] of Object.entries(panel.frames[panel.frameAt[step]] ?? {})) {
    if (value?.kept_only === undefined) setPath(figure, path, value);
    else Object.assign(figure.data[path.split(".")[1]], cloudPoints(panel.cloud, value));
  }
  return figure;
}

/** Switch the figure's WebGL traces to SVG, for vector files and for browsers without WebGL. */
export function withoutWebGl(figure) {
  for (const trace of figure.data) if (trace.type === "scattergl") trace.type = "scatter";
  return figure;
}

/** Create an element, append it to `parent`, and return it. */
export function element(tag, className, parent, text = "") {
  const made = document.createElement(tag);
  made.className = className;
  made.textContent = text;
  parent.append(made);
  return made;
}

/** Set a node's text, and give each term of `glossary` in it a tooltip. */
export function write(node, text, glossary) {
  if (node.textContent === text) return;
  const terms = Object.keys(glossary);
  const parts = terms.length ? text.split(new RegExp(`\\b(${terms.join("|")})\\b`, "i")) : [text];
  node.replaceChildren();
  for (const [index, part] of parts.entries()) {
    if (index % 2) element("abbr", "", node, part).title = glossary[part.toLowerCase()];
    else node.append(part);
  }
}
