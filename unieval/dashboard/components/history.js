// Streamlit opens a page at a bare address, and only then adds the view to it. Left as two entries in the
// browser's history, the bare one would make every second press of Back do nothing.

function enhance() {
  if (Object.hasOwn(history, "pushState")) return;
  history.pushState = (...entry) =>
    History.prototype[location.search ? "pushState" : "replaceState"].apply(history, entry);
}
