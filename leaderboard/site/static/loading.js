// Each piece of data is a script that calls `receive`, since a page from file:// may not fetch.
"use strict";

const received = new Map();

function receive(name, content) {
  received.set(name, content);
}

async function load(name) {
  if (!received.has(name)) {
    await new Promise((resolve, reject) => {
      const src = `skillbench-data/${name}.js`;
      const error = () =>
        reject(new Error(`${src} is missing. Reload the page, or build it again.`));
      document.head.append(el("script", { src, load: resolve, error }));
    });
  }
  return received.get(name);
}

/** Responses are deflated JSON in base64. */
async function loadTexts(name) {
  const bytes = Uint8Array.from(atob(await load(name)), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}
