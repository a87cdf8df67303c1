// Loads a leaf's file. Each is a script that calls ensvizData, since file:// allows no fetch.

// Enough to go back and forth between a few views, and little enough for a phone.
const FILES_KEPT = 12;
const loads = new Map();
const arrivals = new Map();

window.ensvizData = (name, base64) => arrivals.get(name)?.(base64);

function arrive(name) {
  const tag = Object.assign(document.createElement("script"), { src: `data/${name}.js` });
  return new Promise((resolve, reject) => {
    arrivals.set(name, resolve);
    // A file that is whole has resolved this by the time that it has loaded.
    tag.onload = tag.onerror = () => reject(new Error(`Could not load data/${name}.js`));
    document.head.append(tag);
  }).finally(() => {
    arrivals.delete(name);
    tag.remove();
  });
}

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

export function loadFile(name) {
  if (!loads.has(name)) {
    if (loads.size >= FILES_KEPT) loads.delete(loads.keys().next().value);
    loads.set(name, arrive(name).then(inflate));
    loads.get(name).catch(() => loads.delete(name));
  }
  return loads.get(name);
}
