// Shows a scene's slider with its mark and its play and step buttons. It is a native range input,
// so that keyboards and screen readers work.
import { element } from "./frames.js";

// A run of key presses is reported once, when it pauses.
const SETTLE_MS = 250;

export class SliderView {
  constructor(viewer, parent) {
    this.viewer = viewer;
    this.root = element("div", "ev-slider", parent);
    this.back = this.button("back", "Step back", () => this.goTo(viewer.step - 1));
    this.play = this.button("play", "Play", () => (this.playing ? this.stop() : this.start()));
    this.forward = this.button("forward", "Step forward", () => this.goTo(viewer.step + 1));
    this.label = element("span", "ev-slider-label", this.root);
    const track = element("span", "ev-track", this.root);
    this.input = element("input", "ev-range", track);
    this.input.type = "range";
    this.mark = element("button", "ev-mark", track);
    this.mark.onclick = () => this.goTo(viewer.stepFor(this.slider.mark.value));
    this.text = element("span", "ev-slider-text", this.root);

    this.input.oninput = () => {
      this.moving = true;
      this.stop();
      viewer.show(this.input.value - this.input.min);
    };
    this.input.onchange = () => this.settle();
    // A drag that ends where it began fires no change.
    this.input.onpointerup = this.input.onblur = () => this.moving && this.settle();
    // A report right after a click elsewhere would cut short the server's answer to that click.
    this.postpone = () => this.settling && this.settle();
    document.addEventListener("click", this.postpone, true);
  }

  /** Return whether the user is working the slider, in which case the server's value is ignored. */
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

  /** Switch to the slider of a newly loaded scene, or hide it if the scene has none. */
  use(slider) {
    this.slider = slider;
    this.root.hidden = !slider;
    if (!slider) return;
    this.last = slider.values.length - 1;
    this.input.min = slider.values[0];
    this.input.max = slider.values[0] + this.last;
    this.input.setAttribute("aria-label", slider.label);
    this.label.textContent = slider.label;
    this.root.classList.toggle("ev-stepper", slider.stepper);
    this.useMark(slider.mark);
    const longest = Math.max(...slider.texts.map((text) => text.length));
    this.root.style.setProperty("--longest-text", `${0.85 * longest}ch`);
  }

  useMark(mark) {
    this.mark.hidden = !mark;
    this.root.classList.toggle("ev-marked", Boolean(mark));
    if (!mark) return;
    this.mark.textContent = mark.label;
    this.mark.title = mark.about;
    this.root.style.setProperty(
      "--mark",
      this.slider.values.indexOf(mark.value) / (this.last || 1),
    );
  }

  /** Move the handle and its text to `step`, without reporting it. */
  place(step) {
    if (!this.slider) return;
    this.input.value = this.slider.values[0] + step;
    this.input.setAttribute("aria-valuetext", this.slider.texts[step]);
    this.text.textContent = this.slider.texts[step];
  }

  goTo(step) {
    this.stop();
    this.viewer.show(Math.min(this.last, Math.max(0, step)));
    this.settle();
  }

  /** Report the slider's value once it has been still for a moment. */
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
      const pause = new Promise((done) => setTimeout(done, 1000 * this.slider.seconds_per_step));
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
    document.removeEventListener("click", this.postpone, true);
  }
}
