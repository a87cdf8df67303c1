// Shows one panel of a scene: a chart with its title and caption, redrawn in place by Plotly.react.
import { element, figureAt, setPath, unpack, withoutWebGl, write } from "./frames.js";
import { purge, showClickable } from "./internals.js";
import { differOnlyInPaint, Painter } from "./painter.js";

const CONFIG = {
  displayModeBar: false,
  showSendToCloud: false,
  showTips: false,
  doubleClick: false, // the viewer keeps the zoom itself, so it also does the reset
  plotGlPixelRatio: Math.min(2, Math.max(1, window.devicePixelRatio)),
};
// On a touch screen, a drag must scroll the page.
const TOUCH = window.matchMedia("(pointer: coarse)").matches;
const NARROW = 560;
const TITLE_HEIGHT = 30;
const LEGEND_ROW = 23;
// A saved picture cannot load the page's font, and text is cut off if it is measured in one font
// and drawn in another.
const PICTURE_FONT = "Helvetica, Arial, sans-serif";
const LEGEND_ON_TOP = { orientation: "h", x: 0, xanchor: "left", y: 1, yanchor: "bottom" };
let webGlWorks;

function hasWebGl() {
  if (webGlWorks === undefined) {
    const context = document.createElement("canvas").getContext("webgl");
    webGlWorks = context !== null;
    context?.getExtension("WEBGL_lose_context")?.loseContext();
  }
  return webGlWorks;
}

export class PanelView {
  constructor(viewer) {
    this.viewer = viewer;
    this.root = element("figure", "ev-panel", viewer.grid);
    const head = element("div", "ev-head", this.root);
    this.title = element("span", "ev-title", head);
    this.options = element("span", "ev-options", head);
    this.all = element("button", "ev-tool ev-reset", head, "Show all");
    this.all.onclick = () => viewer.setZoom(this.zoomKey, this.panel.full_ranges);
    this.reset = element("button", "ev-tool ev-reset", head, "Reset zoom");
    this.reset.onclick = () => viewer.setZoom(this.zoomKey, null);
    this.saves = ["svg", "png"].map((format) => {
      const button = element("button", "ev-tool", head, format.toUpperCase());
      button.onclick = () => this.save(format);
      return button;
    });
    const frame = element("div", "ev-frame", element("div", "ev-scroll", this.root));
    this.plot = element("div", "ev-plot", frame);
    this.plot.setAttribute("role", "img");
    this.painter = new Painter(this.plot);
    this.caption = element("figcaption", "ev-caption", this.root);
  }

  get zoomKey() {
    return this.panel.zoom_group || `${this.viewer.sceneId}/${this.panel.id}`;
  }

  /** Switch to a panel of a newly loaded scene. The next `draw` shows it. */
  use(panel) {
    this.panel = panel;
    this.root.dataset.panel = panel.id;
    this.root.style.setProperty("--span", panel.span);
    this.root.style.setProperty("--rows", panel.row_span);
    this.root.style.setProperty("--min-width", `${panel.min_width_px}px`);
    this.root.style.setProperty(
      "--height",
      panel.height_px ? `${panel.height_px}px` : `calc(var(--screen) * ${panel.height_fraction})`,
    );
    this.root.style.setProperty("--max-aspect-ratio", panel.max_aspect_ratio || "");
    this.root.classList.toggle("ev-picture", Boolean(panel.max_aspect_ratio));
    this.place = null;
    this.useMenu(this.viewer.send && panel.menu);
  }

  useMenu(menu) {
    this.options.replaceChildren();
    for (const [option, label] of Object.entries(menu?.options ?? {})) {
      const button = element("button", "", this.options, label);
      button.setAttribute("aria-label", `${menu.label} ${label.toLowerCase()}`);
      button.setAttribute("aria-pressed", option === menu.value);
      button.onclick = () => this.viewer.emit({ option });
    }
  }

  get inViewport() {
    const { top, bottom } = this.root.getBoundingClientRect();
    // The top of a panel is only its title.
    return bottom > 0 && top + TITLE_HEIGHT < window.innerHeight;
  }

  /** Return whether the painter has shown a later frame than the one that Plotly holds. */
  get plotlyIsStale() {
    return this.shownFrame !== this.plotlyFrame;
  }

  /** Draw one step. While the slider is `moving`, skip Plotly if painting is enough. */
  async draw(step, moving) {
    const zoom = this.viewer.zoom.get(this.zoomKey);
    const frame = this.panel.frameAt[step] ?? 0;
    const box = this.plot.parentElement;
    const place = () => JSON.stringify([zoom, box.clientWidth, box.clientHeight]);
    const unchanged = place() === this.place && frame === this.shownFrame;
    if (unchanged && (moving || !this.plotlyIsStale)) return;
    const figure = this.zoomed(figureAt(this.panel, step));
    this.label(figure, zoom);
    this.painter.take(this.panel, figure);
    this.shownFrame = frame;
    const mayPaint = moving && place() === this.place;
    if (mayPaint && differOnlyInPaint(this.panel, this.plotlyFrame, frame)) {
      this.painter.paint();
      return;
    }
    this.root.classList.toggle("ev-wide", box.clientWidth > this.root.clientWidth + 1);
    if (this.place === null) {
      box.parentElement.scrollLeft =
        this.panel.initial_scroll * box.clientWidth - this.root.clientWidth / 2;
    }
    this.place = place();
    this.plotlyFrame = frame;
    if (box.clientWidth > 0) await this.react(figure, box);
  }

  async react(figure, box) {
    const { layout } = figure;
    layout.width = box.clientWidth;
    layout.height = box.clientHeight;
    layout.meta = this.viewer.scene.meta;
    layout.legend = { ...layout.legend, uirevision: "kept" };
    if (TOUCH) layout.dragmode = false;
    // On a phone, a legend beside or across the chart goes above it.
    const { x, orientation } = layout.legend;
    if (layout.width < NARROW && (orientation === "h" ? x === 1 : x === undefined)) {
      Object.assign(layout.legend, LEGEND_ON_TOP);
    }
    if (figure.data.some((trace) => trace.type === "scattergl") && !hasWebGl()) {
      withoutWebGl(figure);
    }
    await window.Plotly.react(this.plot, figure.data, layout, CONFIG);
    this.painter.paint();
    if (this.panel.clickable && this.viewer.send) showClickable(this.plot);
    if (!this.listening) this.listen();
  }

  label({ title, caption }, zoom) {
    write(this.title, title, this.viewer.glossary);
    write(this.caption, caption, this.viewer.glossary);
    this.plot.setAttribute("aria-label", `${title}. ${caption}`);
    for (const button of this.saves) {
      button.setAttribute("aria-label", `Save ${title} as ${button.textContent}`);
    }
    this.reset.hidden = !zoom;
    this.all.hidden = !this.panel.full_ranges || Boolean(zoom);
  }

  zoomed(figure) {
    for (const [axis, range] of Object.entries(this.viewer.zoom.get(this.zoomKey) ?? {})) {
      setPath(figure.layout, `${axis}.range`, [...range]);
      figure.layout[axis].autorange = false;
    }
    return figure;
  }

  listen() {
    this.listening = true;
    this.plot.on("plotly_afterplot", () => this.painter.paint());
    this.plot.on("plotly_relayouting", () => this.painter.paint());
    this.plot.on("plotly_relayout", (change) => {
      const axes = Object.keys(change).flatMap((key) => key.match(/^[xy]axis\d*(?=\.range)/) ?? []);
      if (axes.length === 0) return;
      const zoom = { ...this.viewer.zoom.get(this.zoomKey) };
      for (const axis of axes) zoom[axis] = [...this.plot.layout[axis].range];
      this.viewer.setZoom(this.zoomKey, zoom);
    });
    this.plot.on("plotly_doubleclick", () => this.viewer.setZoom(this.zoomKey, null));
    this.plot.on("plotly_click", ({ points: [point] }) => {
      if (!this.panel.clickable || !point) return;
      const { x, y, customdata, data } = point;
      const custom = typeof customdata === "object" ? Array.from(customdata) : customdata;
      this.viewer.emit({ click: { panel: this.panel.id, trace: data.meta, x, y, custom } });
    });
  }

  /** Download the chart as it is on screen, but on white paper and with its title. */
  async save(format) {
    const panel = unpack(this.viewer.text).panels.find(({ id }) => id === this.panel.id);
    const { data, layout, title } = withoutWebGl(this.zoomed(figureAt(panel, this.viewer.step)));
    for (const [index, trace] of data.entries()) trace.visible = this.plot.data[index].visible;
    const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    const subtitle = { text: plain(this.viewer.scene.subject) };
    const top = { x: 0, xref: "paper", y: 1, yanchor: "top", pad: { t: 24 } };
    layout.title = { text: plain(title), subtitle, ...top };
    layout.font = { ...layout.font, family: PICTURE_FONT };
    layout.margin = { ...layout.margin, t: 76 + (layout.margin?.t ?? 8) };
    // On the page a long legend scrolls, and a picture has to hold it all.
    const entries = data.filter((trace) => trace.showlegend !== false).length;
    const legend = layout.showlegend === false ? 0 : 150 + LEGEND_ROW * entries;
    await window.Plotly.downloadImage(
      { data, layout },
      {
        format,
        filename: `ensviz-${panel.id}`,
        width: Math.max(720, this.plot.clientWidth),
        height: Math.max(480, this.plot.clientHeight + 76, legend),
        scale: format === "png" ? 2 : 1,
      },
    );
  }

  remove() {
    purge(this.plot);
    this.root.remove();
  }
}
