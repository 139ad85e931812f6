// The arrow keys step through the slides, wherever the focus is, and Escape leaves them.
const STEPS = {
  ArrowRight: 1, ArrowDown: 1, PageDown: 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1, End: Infinity, Home: -Infinity,
};

function enhance(root, tools) {
  // Presses are counted here, since several can come before the next slide does.
  let wanted = null, forgetting;
  const step = (by) => {
    wanted = Math.min(Math.max((wanted ?? tools.data.number) + by, 1), tools.data.count);
    tools.send(["slide", wanted]);
    clearTimeout(forgetting);
    forgetting = setTimeout(() => wanted === tools.data.number && (wanted = null), 1000);
  };
  const press = (event) => {
    if (!root.isConnected) return removeEventListener("keydown", press);
    if (event.altKey || event.ctrlKey || event.metaKey) return; // Alt+Left is Back
    if (event.key === "Escape") tools.send(["leave"]);
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    step(STEPS[event.key]);
  };
  addEventListener("keydown", press);
  root.addEventListener("click", ({ target }) => target.dataset.step && step(+target.dataset.step));
  root.addEventListener("drawn", () => wanted === tools.data.number && (wanted = null));
}
