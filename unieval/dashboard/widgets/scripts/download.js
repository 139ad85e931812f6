// Saves the file that a click asked for, once.

function save({ name, content, click }) {
  window.downloadedClicks ??= new Set();
  if (window.downloadedClicks.has(click)) return;
  window.downloadedClicks.add(click);
  const bytes = Uint8Array.from(atob(content), (each) => each.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function enhance(root, tools) {
  for (const type of ["drawn", "answered"]) root.addEventListener(type, () => save(tools.data));
}
