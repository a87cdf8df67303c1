// Keeps a page, its link and its viewers in step. Python has worked out all that is shown.
import { Viewer } from "../../figures/viewer/viewer.js";
import { showControls, walk } from "./controls.js";
import { loadFile } from "./store.js";

const { tree, resets, glossary } = JSON.parse(document.getElementById("page").textContent);
const holder = document.querySelector("[data-leaf]");
const alertBox = document.querySelector("[role=alert]");
const present = document.querySelector(".present input");
const plotlyLoaded = new Promise((resolve, reject) => {
  const tag = document.getElementById("plotly");
  tag.onload = resolve;
  tag.onerror = () => reject(new Error("Could not load assets/plotly.js"));
});
// They outlive a leaf, so that a chart is redrawn in place and never from blank.
const viewers = [];
let state = {};
let figures = [];
let shownHtml = null;
let latest = null;

function writeLink(isNewPlace) {
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  history[isNewPlace ? "pushState" : "replaceState"](null, "", `?${query}`);
  for (const link of document.querySelectorAll("nav a")) {
    link.search = state.present === "1" ? "present=1" : "";
  }
}

function say(notes) {
  alertBox.textContent = notes.join(" ");
}

function openLink() {
  state = Object.fromEntries(new URLSearchParams(location.search));
  const lacking = walk(tree, state).path.filter(({ isLacking }) => isLacking);
  const quote = ({ parameter }) => `${parameter}=${state[parameter].slice(0, 40)}`;
  say(lacking.map((step) => `The link's ${quote(step)} is not in this site, so it is reset.`));
  show(false);
}

function change(changes) {
  const names = Object.keys(changes).filter((name) => changes[name] !== state[name]);
  // A guess stays with the run that it was made on.
  if (state.guess) state.asked ||= `${state.option}:${state.seed}`;
  for (const name of names.flatMap((each) => resets[each] ?? [])) delete state[name];
  Object.assign(state, changes);
  say([]);
  show(names.includes(tree.parameter));
}

async function show(isNewPlace) {
  const { leaf, path } = walk(tree, state);
  const taken = Object.fromEntries(path.map(({ parameter, value }) => [parameter, value]));
  state = { ...taken, ...state, ...taken };
  if (state.asked === `${state.option}:${state.seed}`) delete state.asked;
  present.checked = document.documentElement.classList.toggle("presenting", state.present === "1");
  writeLink(isNewPlace);
  showControls(path, change);
  const turn = Symbol();
  latest = turn;
  holder.setAttribute("aria-busy", true);
  try {
    const [content] = await Promise.all([loadFile(leaf.file), plotlyLoaded]);
    if (latest !== turn) return;
    place(content, isNewPlace);
    showControls(path, change);
    showGuess(leaf);
    draw();
    holder.setAttribute("aria-busy", false);
  } catch (error) {
    const advice = "Check the connection and reload. If this came as a zip, unpack all of it.";
    if (latest === turn) say([`${error.message}. ${advice}`]);
  }
}

function place(content, isNewPlace) {
  figures = content.figures;
  for (const viewer of viewers.splice(isNewPlace ? 0 : figures.length)) viewer.remove();
  const focused = document.activeElement;
  const control = focused.closest("[data-control]")?.dataset.control;
  if (content.html !== shownHtml) holder.innerHTML = shownHtml = content.html;
  holder.querySelectorAll("[data-figure]").forEach((spot, index) => {
    viewers[index] ??= new Viewer(spot, (event) => hear(index, event), glossary);
    if (viewers[index].root.parentNode !== spot) spot.append(viewers[index].root);
  });
  if (focused.isConnected) focused.focus({ preventScroll: true });
  else queueMicrotask(() => refocus(control));
}

/** The button that was pressed has gone with the leaf before. */
function refocus(control) {
  const again = holder.querySelector(`[data-control="${control}"] [aria-pressed=true]`);
  (again ?? holder).focus({ preventScroll: true });
}

function showGuess(leaf) {
  const said = holder.querySelector(".said");
  if (!said) return;
  const [option, seed] = state.asked?.split(":") ?? [];
  said.textContent = option ? walk(tree, { ...state, option, seed }).leaf.saidEarlier : leaf.said;
}

function draw() {
  figures.forEach(({ scene, slider, marks, value }, index) => {
    const viewer = viewers[index];
    const theme = getComputedStyle(viewer.root);
    const [ink, paper] = ["--ink", "--paper"].map((name) => theme.getPropertyValue(name).trim());
    viewer.load(scene.id, scene.text, { ink, paper, scale: present.checked ? 1.3 : 1 });
    const wanted = Number.parseFloat(state[slider]);
    const step = marks.findLastIndex((mark) => mark <= wanted);
    viewer.show(Number.isNaN(wanted) ? viewer.stepFor(value) : Math.max(0, step));
  });
}

/** The slider has come to rest, or a menu, a read-out or a curve has been clicked. */
function hear(index, { choice, option, click }) {
  // Until the next leaf has come, the viewer still shows the one before.
  if (holder.getAttribute("aria-busy") === "true" && !choice) return;
  const { slider, marks, menu, panel_menu: panelMenu } = figures[index];
  const viewer = viewers[index];
  const onCurve = click?.panel === "curve" && Array.isArray(click.custom);
  if (onCurve) viewer.show(viewer.stepFor(click.custom[0]));
  if (slider && marks.length > 0) state[slider] = String(marks[viewer.step]);
  const offered = Object.keys(viewer.scene.menu?.options ?? {});
  const picked = choice ?? (onCurve && offered.includes(click.trace) && click.trace);
  if (picked) change({ [menu]: picked });
  else if (option) change({ [panelMenu]: option });
  else writeLink(false);
}

holder.tabIndex = -1;
holder.addEventListener("click", ({ target }) => {
  if (target.dataset.set) change(JSON.parse(target.dataset.set));
});
present.onchange = () => change({ present: present.checked ? "1" : null });
new ResizeObserver(() => {
  requestAnimationFrame(() => holder.style.setProperty("--above", `${holder.offsetTop}px`));
}).observe(document.body);
window.addEventListener("popstate", openLink);
window.matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
openLink();
