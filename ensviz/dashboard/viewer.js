// Connects a Viewer to Streamlit: scenes and values come in as `data`, and events go out as state.
// `data.offer` is the token of the page's slider callback (see server/shortcut.py), and
// `data.heard` is the token of the last event that the server received.
import { Viewer } from "../figures/viewer/viewer.js";

const mounted = new WeakMap();
// The sliders of a leader and its followers move as one. Each announces a move with this event, and
// leaves the value in `window.ensvizValue`.
const MOVED = "ensviz-moved";

function loadPlotly(url) {
  window.ensvizPlotly ??= new Promise((resolve, reject) => {
    const tag = Object.assign(document.createElement("script"), { src: url, onload: resolve });
    tag.onerror = () => {
      window.ensvizPlotly = null;
      reject(new Error(`Could not load ${url}`));
    };
    document.head.append(tag);
  });
  return window.ensvizPlotly;
}

/**
 * Show the latest scene, and move the slider to the server's value unless the user is ahead of it.
 */
function update(mount) {
  const { viewer, data, scene } = mount;
  if (!mounted.has(mount.parent) || scene?.id !== data.id) return;
  const theme = getComputedStyle(viewer.root);
  const colour = (name) => theme.getPropertyValue(name).trim();
  const look = { ink: colour("--ink"), paper: colour("--paper"), scale: data.scale };
  viewer.load(scene.id, scene.text, look);
  if (data.role === "follower") {
    follow(mount);
    return;
  }
  // An answer to an earlier event would pull the slider back from where the user has taken it.
  if (data.heard === mount.lastSent) mount.lastSent = null;
  const obeys = data.value !== null && !mount.lastSent && !viewer.slider.busy;
  const value = mount.moved?.offer === data.offer ? mount.moved.value : data.value;
  viewer.show(obeys ? viewer.stepFor(value) : viewer.step);
}

/**
 * Post the slider's value without a rerun, and fill the page's slots from the answer. Return false
 * if the server declines.
 */
async function tookShortcut(mount, value) {
  const { offer } = mount.data;
  const slots = () => document.querySelectorAll(`[data-slot][data-offer="${offer}"]`);
  if (!offer) return false;
  const answer = await fetch(`shortcut/${offer}/${value}`, { method: "POST" })
    .then((response) => (response.status === 200 ? response.json() : null))
    .catch(() => null);
  // A run may have redrawn the page meanwhile.
  if (!answer || offer !== mount.data.offer) return false;
  if (slots().length !== Object.keys(answer.slots).length) return false;
  for (const slot of slots()) slot.innerHTML = answer.slots[slot.dataset.slot];
  const url = new URL(location.href);
  for (const [name, text] of Object.entries(answer.link)) url.searchParams.set(name, text);
  history.replaceState(history.state, "", url);
  mount.moved = { offer, value };
  return true;
}

/** Report an event to the server: by the shortcut if possible, and otherwise by a rerun. */
function send(mount, event) {
  const onlySlider = Object.keys(event).length === 1;
  if (onlySlider && mount.data.role === "follower") {
    window.ensvizLeader(event);
    return;
  }
  const token = `${Date.now()}-${Math.random()}`;
  Object.assign(mount, { event, lastSent: token });
  // Events are sent one after another, so that the server receives them in order.
  mount.sending = mount.sending.then(async () => {
    if (!(onlySlider && (await tookShortcut(mount, event.value)))) {
      mount.setStateValue("event", { ...event, token });
    } else if (mount.lastSent === token) mount.lastSent = null;
  });
}

/** Move to the value that another slider has announced. */
function follow(mount) {
  if (!mount.viewer.scene || mount.isAnnouncing) return;
  mount.isFollowing = true;
  mount.viewer.show(mount.viewer.stepFor(window.ensvizValue ?? mount.data.value));
  mount.isFollowing = false;
}

/**
 * Move the other sliders. Also disable the download buttons while the page is not drawn for this
 * value, since they would give the files of another size. See `drawn_for` in viewer.py.
 */
function announce(mount, value) {
  if (mount.isFollowing || value === null) return;
  window.ensvizValue = value;
  mount.isAnnouncing = true;
  window.dispatchEvent(new Event(MOVED));
  mount.isAnnouncing = false;
  for (const mark of document.querySelectorAll("[data-drawn-for]")) {
    mark.toggleAttribute("data-outdated", Number(mark.dataset.drawnFor) !== value);
  }
}

export default function ({ parentElement: parent, data: bytes, setStateValue }) {
  const [head, text] = new TextDecoder().decode(bytes).split("\n");
  const data = JSON.parse(head);
  if (!mounted.has(parent)) {
    const mount = { parent, lastSent: null, sending: Promise.resolve() };
    mount.viewer = new Viewer(parent, (event) => send(mount, event), data.glossary);
    mount.follow = () => follow(mount);
    if (data.role) {
      mount.viewer.onShow = (value) => announce(mount, value);
      window.addEventListener(MOVED, mount.follow);
    }
    if (data.role === "leader") window.ensvizLeader = (event) => send(mount, event);
    mount.viewer.root.classList.toggle("ev-follower", data.role === "follower");
    mount.viewer.root.hidden = true;
    mounted.set(parent, mount);
  }
  const mount = mounted.get(parent);
  const unacknowledged = mount.lastSent || (mount.moved && mount.moved.offer === mount.data.offer);
  Object.assign(mount, { data, setStateValue });
  // After a server restart, the first run has no listener yet, so it misses the event just sent.
  // Its URL also lacks any value set by the shortcut. So send the event again.
  if (unacknowledged && mount.session !== data.session) send(mount, mount.event);
  mount.session = data.session;
  // A scene is sent once. If that message was lost, ask for it again.
  if (text) mount.scene = { id: data.id, text };
  else if (mount.scene?.id !== data.id) setStateValue("missing", Date.now());

  loadPlotly(data.plotly).then(() => {
    mount.viewer.root.hidden = !mount.scene;
    update(mount);
  });
  return () => {
    mounted.delete(parent);
    window.removeEventListener(MOVED, mount.follow);
    mount.viewer.remove();
  };
}
