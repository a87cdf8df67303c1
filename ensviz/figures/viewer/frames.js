// From a packed scene to the figure at one step. Look-ups only: Python has done the arithmetic.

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

/** Read a scene in the colours of `look` ({ink, paper, scale}), or else for white paper. */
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

/** Set a dotted path, copying each container on the way, so that the scene stays as it came. */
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

/** A fresh figure for Plotly to own. Unchanged arrays are shared, which tells it to skip them. */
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

/** The same figure without WebGL: for vector files, and for browsers that lack it. */
export function withoutWebGl(figure) {
  for (const trace of figure.data) if (trace.type === "scattergl") trace.type = "scatter";
  return figure;
}

export function element(tag, className, parent, text = "") {
  const made = document.createElement(tag);
  made.className = className;
  made.textContent = text;
  parent.append(made);
  return made;
}

/** Set plain text, in which each term of `glossary` explains itself on hover. */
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
