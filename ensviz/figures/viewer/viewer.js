// Shows a scene at the slider's step. If there is a server, `send` reports the user's events to it.
import { element, unpack } from "./frames.js";
import { PanelView } from "./panel.js";
import { SliderView } from "./slider.js";

// The slider is at rest once it has not moved for this long.
const REST_MS = 200;

export class Viewer {
  constructor(parent, send = null, glossary = {}) {
    this.send = send;
    this.glossary = glossary;
    this.step = 0;
    this.zoom = new Map();
    this.views = new Map();
    this.root = element("div", "ev-viewer", parent);
    this.headline = element("p", "ev-headline", this.root);
    this.bar = element("div", "ev-bar", this.root);
    this.slider = new SliderView(this, this.bar);
    this.menu = element("label", "ev-menu", this.bar);
    this.menuLabel = element("span", "", this.menu);
    this.select = element("select", "", this.menu);
    this.select.onchange = () => this.emit({ choice: this.select.value });
    this.readouts = element("div", "ev-readouts", this.root);
    this.grid = element("div", "ev-grid", this.root);
    this.resizing = new ResizeObserver(() => this.scene && this.redraw());
  }

  /** Load a scene from its JSON, in the colours and scale of `look`. Then call `show`. */
  load(id, text, look) {
    const same = id === this.sceneId && JSON.stringify(look) === JSON.stringify(this.look);
    if (same) return;
    const value = this.value;
    Object.assign(this, { sceneId: id, text, look, scene: unpack(text, look) });
    const { panels, slider, readouts, menu } = this.scene;
    this.root.style.setProperty("--scale", look.scale ?? 1);
    this.root.classList.toggle("ev-presenting", look.scale > 1);
    this.slider.use(slider);
    this.step = this.stepFor(value);
    this.useMenu(this.send && menu);
    this.bar.hidden = !slider && this.menu.hidden;
    this.usePanels(panels);
    this.readouts.replaceChildren();
    this.numbers = readouts.map(({ label, colour, choice }) => {
      const picks = Boolean(this.send && choice);
      const chip = element(picks ? "button" : "span", "ev-readout", this.readouts, label);
      if (choice) chip.classList.toggle("ev-chosen", choice === menu.value);
      if (picks) chip.setAttribute("aria-pressed", choice === menu.value);
      if (picks) chip.onclick = () => this.emit({ choice });
      chip.style.setProperty("--colour", colour);
      return element("b", "", chip);
    });
  }

  useMenu(menu) {
    this.menu.hidden = !menu;
    if (!menu) return;
    this.menuLabel.textContent = menu.label;
    const options = Object.entries(menu.options).map(([id, label]) => new Option(label, id));
    this.select.replaceChildren(...options);
    this.select.value = menu.value;
  }

  usePanels(panels) {
    for (const [id, view] of this.views) {
      if (panels.some((panel) => panel.id === id)) continue;
      this.resizing.unobserve(view.root);
      view.remove();
      this.views.delete(id);
    }
    panels.forEach((panel, order) => {
      if (!this.views.has(panel.id)) this.views.set(panel.id, new PanelView(this));
      const view = this.views.get(panel.id);
      view.use(panel);
      view.root.style.order = order;
      this.resizing.observe(view.root);
    });
  }

  get value() {
    return this.scene?.slider?.values[this.step] ?? null;
  }

  /** Return the slider's step for `value`, or for the next lower value that it has. */
  stepFor(value) {
    return Math.max(0, this.scene.slider?.values.findLastIndex((each) => each <= value) ?? 0);
  }

  /** Move the slider to `step` and draw it. The promise resolves when the drawing is done. */
  show(step) {
    if (step !== this.step) this.movedAt = performance.now();
    this.step = step;
    this.slider.place(step);
    this.onShow?.(this.value);
    return this.redraw();
  }

  /** Set the axis ranges of a group of panels, or reset them if `zoom` is null. */
  setZoom(key, zoom) {
    if (zoom) this.zoom.set(key, zoom);
    else this.zoom.delete(key);
    this.redraw();
  }

  /** Draw the latest step. Steps that pass while a drawing is under way are skipped. */
  redraw() {
    this.stale = true;
    this.drawing ??= this.drawUntilFresh().finally(() => {
      this.drawing = null;
    });
    return this.drawing;
  }

  async drawUntilFresh() {
    while (this.stale) {
      await new Promise(requestAnimationFrame);
      this.stale = false;
      const { step, value, scene, sceneId } = this;
      this.headline.textContent = scene.headlines[step] ?? "";
      for (const [index, { texts }] of scene.readouts.entries()) {
        this.numbers[index].textContent = texts[step];
      }
      const views = [...this.views.values()];
      const moving = performance.now() - this.movedAt < REST_MS;
      const later = views.filter((view) => !view.inViewport || view.panel.waits_for_rest);
      const draw = (some) => Promise.all(some.map((view) => view.draw(step, moving)));
      await draw(views.filter((view) => !later.includes(view)));
      // These attributes let tests wait for a drawing. `showing` and `shown` name the scene and
      // value on the screen. `scene` and `value`, set below, name those that Plotly holds.
      Object.assign(this.root.dataset, { showing: sceneId, shown: value ?? "" });
      clearTimeout(this.resting);
      if (moving && (later.length > 0 || views.some((view) => view.plotlyIsStale))) {
        this.resting = setTimeout(() => this.redraw(), REST_MS);
        continue;
      }
      // Charts that are out of sight, or slow, wait until the others have reached the screen.
      if (later.length > 0) await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
      if (this.stale) continue;
      await draw(later);
      Object.assign(this.root.dataset, { scene: sceneId, value: value ?? "" });
    }
  }

  /** Report an event to the server, together with the slider's value. */
  emit(event) {
    this.send?.({ ...event, value: this.value });
  }

  remove() {
    this.resizing.disconnect();
    clearTimeout(this.resting);
    this.slider.remove();
    for (const view of this.views.values()) view.remove();
    this.views.clear();
    this.root.remove();
  }
}
