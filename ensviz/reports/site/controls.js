// Walks a page's tree of choices, and shows the choices on the way as controls.
import { element } from "../../figures/viewer/frames.js";

/** The leaf that `state` leads to, and each node on the way with the option taken there. */
export function walk(tree, state) {
  const path = [];
  let node = tree;
  while (node.options) {
    const { parameter, options } = node;
    const find = (value) => options.find((each) => [each.value, each.alias].includes(value));
    const asked = state[parameter] ? find(state[parameter]) : null;
    const taken = asked ?? find(node.default);
    path.push({ parameter, options, value: taken.value, isLacking: state[parameter] && !asked });
    node = taken;
  }
  return { leaf: node, path };
}

export function showControls(path, change) {
  for (const { parameter, options, value } of path) {
    const place = document.querySelector(`[data-control="${parameter}"]`);
    if (!place) continue;
    // Built anew only when the options differ, or the keyboard would lose its place.
    const offered = JSON.stringify(options.map((option) => option.value));
    if (place.dataset.offered !== offered) {
      place.dataset.offered = offered;
      fill(place, options, (picked) => change({ [parameter]: picked }));
    }
    for (const select of place.querySelectorAll("select")) select.value = value;
    for (const button of place.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.value === value);
    }
  }
}

function fill(place, options, pick) {
  const label = place.getAttribute("aria-label");
  place.replaceChildren();
  if (!place.classList.contains("tabs")) element("span", "", place, label);
  if (place.classList.contains("select")) {
    const select = element("select", "", place);
    select.setAttribute("aria-label", label);
    select.append(...options.map((option) => new Option(option.label, option.value)));
    select.onchange = () => pick(select.value);
    return;
  }
  for (const { value, label: text } of options) {
    Object.assign(element("button", "", place, text), { value, onclick: () => pick(value) });
  }
}
