// Paints a panel's dots and its marker line on canvases over the chart.
//
// Plotly.react takes tens of milliseconds a chart, whatever changed, and far more with thousands of
// dots. So Plotly keeps these traces for the legend, hover and zoom, but does not draw them. A step
// that changes nothing else is painted at once, and Plotly catches up when the slider rests.
import { addCanvas, hideTrace, plotArea } from "./internals.js";

const FULL_TURN = 2 * Math.PI;

/** Return whether frames `a` and `b` differ only in the title, the caption and painted items. */
export function differOnlyInPaint(panel, a, b) {
  const { data, layout } = panel.figure;
  const isPainted = (path) => {
    const [part, index, shape] = path.split(".");
    if (part === "data") return panel.painted.includes(data[index].uid);
    return part !== "layout" || (index === "shapes" && isCursor(panel, layout.shapes?.[shape]));
  };
  const [before, after] = [panel.frames[a] ?? {}, panel.frames[b] ?? {}];
  const paths = Object.keys({ ...before, ...after });
  return paths.every((path) => before[path] === after[path] || isPainted(path));
}

function isCursor(panel, shape) {
  return panel.painted.includes(shape?.name);
}

/** Paints the traces and lines that a panel lists in `painted`, for one plot. */
export class Painter {
  constructor(plot) {
    this.plot = plot;
    this.layers = [];
    this.items = [];
  }

  /** Move the items to be painted out of `figure`, and leave invisible stand-ins for Plotly. */
  take(panel, figure) {
    this.items = [];
    for (const [index, trace] of figure.data.entries()) {
      if (!panel.painted.includes(trace.uid)) continue;
      this.items.push({ ...trace, index });
      Object.assign(trace, { type: "scatter", marker: { ...trace.marker, maxdisplayed: 1 } });
    }
    for (const shape of figure.layout.shapes ?? []) {
      if (!isCursor(panel, shape)) continue;
      this.items.push({ cursor: { ...shape }, x: shape.x0 });
      shape.opacity = 0;
    }
  }

  /**
   * Paint each changed item on its own canvas, so that all the pairs are not repainted at each
   * step.
   */
  paint() {
    while (this.layers.length > this.items.length) this.layers.pop().canvas.remove();
    const area = plotArea(this.plot);
    if (!area) return;
    for (const [order, item] of this.items.entries()) {
      this.layers[order] ??= { canvas: document.createElement("canvas"), inputs: [] };
      const layer = this.layers[order];
      if (!layer.canvas.isConnected) addCanvas(this.plot, layer.canvas);
      const shown = Boolean(item.cursor) || (this.plot.data[item.index]?.visible ?? true) === true;
      const style = item.cursor?.line ?? item.marker;
      const inputs = [item.x, item.y, style, shown, ...area.box, ...area.ranges];
      if (!item.cursor) hideTrace(this.plot, item.uid);
      if (inputs.every((input, index) => input === layer.inputs[index])) continue;
      layer.inputs = inputs;
      const context = blank(layer.canvas, ...area.box);
      if (item.cursor) paintCursor(context, item.cursor, area);
      else if (shown) paintDots(context, item, area);
    }
  }
}

function blank(canvas, left, top, width, height) {
  const ratio = window.devicePixelRatio;
  canvas.style.cssText = `position: absolute; pointer-events: none; left: ${left}px; top: ${top}px;
    width: ${width}px; height: ${height}px`;
  const size = { width: Math.round(width * ratio), height: Math.round(height * ratio) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  const context = canvas.getContext("2d");
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

function paintCursor(context, { x0, line, opacity }, area) {
  Object.assign(context, { fillStyle: line.color, globalAlpha: opacity });
  context.fillRect(area.x(x0) - line.width / 2, 0, line.width, area.box[3]);
}

/** Paint filled or open circles of one colour, at one size or sized by area as Plotly does. */
function paintDots(context, { x, y, marker }, area) {
  const open = marker.symbol === "circle-open";
  const edge = open ? { color: marker.color, width: 1 } : marker.line;
  Object.assign(context, { fillStyle: marker.color, globalAlpha: marker.opacity ?? 1 });
  if (edge) Object.assign(context, { strokeStyle: edge.color, lineWidth: edge.width });
  for (let i = 0; i < x.length; i++) {
    const squared = marker.sizeref && marker.size[i] / 2 / marker.sizeref;
    context.beginPath();
    context.arc(
      area.x(x[i]),
      area.y(y[i]),
      squared ? squared ** 0.5 : marker.size / 2,
      0,
      FULL_TURN,
    );
    if (!open) context.fill();
    if (edge) context.stroke();
  }
}
