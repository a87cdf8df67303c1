// Holds everything that relies on Plotly's private fields or on its markup. requirements.txt caps
// Plotly's major version: before raising it, run the browser tests, which check each of these.

/**
 * Return the first axes' box in pixels, their ranges, and their maps from data to pixels. Return
 * null before the first draw, or if no trace uses those axes.
 */
export function plotArea(plot) {
  const { xaxis, yaxis } = plot._fullLayout ?? {};
  if (!xaxis || !yaxis) return null;
  return {
    box: [xaxis._offset, yaxis._offset, xaxis._length, yaxis._length],
    ranges: [...xaxis.range, ...yaxis.range],
    x: (value) => xaxis.c2p(value),
    y: (value) => yaxis.c2p(value),
  };
}

/** Put a canvas where Plotly puts its own: above the traces, and below the legend and hover. */
export function addCanvas(plot, canvas) {
  plot.querySelector(".gl-container").append(canvas);
}

/** Hide a trace's points. Unlike `visible: false`, this keeps its legend entry and its hover. */
export function hideTrace(plot, uid) {
  plot
    .querySelector(`.scatterlayer .trace${CSS.escape(uid)}`)
    ?.setAttribute("visibility", "hidden");
}

/** Show a pointer cursor over the plot area. */
export function showClickable(plot) {
  for (const area of plot.querySelectorAll(".nsewdrag")) area.style.cursor = "pointer";
}

/**
 * Destroy a plot and close its WebGL contexts, which `Plotly.purge` leaves open. Browsers allow
 * only a few.
 */
export function purge(plot) {
  const canvases = [...plot.querySelectorAll("canvas.gl-canvas:not(.gl-canvas-pick)")];
  window.Plotly.purge(plot);
  for (const canvas of canvases) {
    canvas.getContext("webgl")?.getExtension("WEBGL_lose_context")?.loseContext();
  }
}
