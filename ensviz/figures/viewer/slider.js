// A native range input, so that keyboards and screen readers work, with play and step buttons.
import { element } from "./frames.js";

// A run of key presses is reported once, when it pauses.
const SETTLE_MS = 250;

export class SliderView {
  constructor(viewer, parent) {
    this.viewer = viewer;
    this.root = element("div", "ev-slider", parent);
    this.back = this.button("back", "Step back", () => this.nudge(-1));
    this.play = this.button("play", "Play", () => (this.playing ? this.stop() : this.start()));
    this.forward = this.button("forward", "Step forward", () => this.nudge(1));
    this.label = element("span", "ev-slider-label", this.root);
    this.input = element("input", "ev-range", this.root);
    this.input.type = "range";
    this.text = element("span", "ev-slider-text", this.root);

    this.input.oninput = () => {
      this.moving = true;
      this.stop();
      viewer.show(this.input.value - this.input.min);
    };
    this.input.onchange = () => this.settle();
    // A drag that ends where it began fires no change.
    this.input.onpointerup = this.input.onblur = () => this.moving && this.settle();
  }

  /** While true, the user's hand outranks whatever the server says. */
  get busy() {
    return Boolean(this.moving || this.playing || this.settling);
  }

  button(kind, name, action) {
    const button = element("button", `ev-button ev-${kind}`, this.root);
    button.title = name;
    button.setAttribute("aria-label", name);
    button.onclick = action;
    return button;
  }

  use(slider) {
    this.slider = slider;
    this.root.hidden = !slider;
    if (!slider) return;
    this.last = slider.values.length - 1;
    this.input.min = slider.values[0];
    this.input.max = slider.values[0] + this.last;
    this.input.setAttribute("aria-label", slider.label);
    this.label.textContent = slider.label;
    this.back.hidden = this.forward.hidden = !slider.stepper;
    this.text.style.minWidth = `${0.85 * Math.max(...slider.texts.map((text) => text.length))}ch`;
  }

  mark(step) {
    if (!this.slider) return;
    this.input.value = this.slider.values[0] + step;
    this.input.setAttribute("aria-valuetext", this.slider.texts[step]);
    this.text.textContent = this.slider.texts[step];
  }

  nudge(by) {
    this.stop();
    this.viewer.show(Math.min(this.last, Math.max(0, this.viewer.step + by)));
    this.settle();
  }

  settle() {
    this.moving = false;
    clearTimeout(this.settling);
    this.settling = setTimeout(() => {
      this.settling = null;
      if (!this.busy) this.viewer.emit({});
    }, SETTLE_MS);
  }

  async start() {
    const turn = Symbol();
    this.playing = turn;
    this.showPlaying();
    // Playing again after a pause carries on. Otherwise it sweeps from the start.
    const resume = this.slider.stepper || this.pausedAt === this.viewer.step;
    let step = resume && this.viewer.step < this.last ? this.viewer.step + 1 : 0;
    while (this.playing === turn && step <= this.last) {
      const pause = new Promise((done) => setTimeout(done, 1000 * this.slider.seconds_a_step));
      await Promise.all([this.viewer.show(step++), pause]);
    }
    if (this.playing === turn) this.stop();
  }

  stop() {
    if (!this.playing) return;
    this.playing = null;
    this.pausedAt = this.viewer.step;
    this.showPlaying();
    if (!this.moving) this.settle();
  }

  showPlaying() {
    this.play.classList.toggle("ev-playing", Boolean(this.playing));
    this.play.title = this.playing ? "Pause" : "Play";
    this.play.setAttribute("aria-label", this.play.title);
  }

  remove() {
    this.playing = null;
    clearTimeout(this.settling);
  }
}
