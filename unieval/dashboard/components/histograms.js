// Dragging across the bars, or moving either slider, chooses a range of edges.
function enhance(root, tools) {
  const sliders = (range) => [...range.querySelectorAll("input")];
  const ends = (range) => sliders(range).map((slider) => +slider.value).sort((a, b) => a - b);
  const preview = (range) => {
    const [from, to] = ends(range);
    const labels = range.dataset.labels.split("|");
    range.style.setProperty("--from", from);
    range.style.setProperty("--to", to);
    range.querySelector("output").textContent = `${labels[from]} – ${labels[to]}`;
  };
  const commit = (range) => tools.send([range.dataset.variable, ...ends(range)]);

  root.addEventListener("input", ({ target }) => preview(target.closest(".range")));
  root.addEventListener("change", ({ target }) => commit(target.closest(".range")));
  root.addEventListener("pointerdown", (down) => {
    const chart = down.target.closest("svg");
    if (!chart) return;
    const range = chart.closest(".range");
    const [from, to] = sliders(range);
    const { left, width } = chart.getBoundingClientRect();
    const barAt = ({ clientX }) => Math.min(Math.max(Math.floor(((clientX - left) / width) * to.max), 0), to.max - 1);
    chart.setPointerCapture(down.pointerId);
    chart.onpointermove = (move) => {
      from.value = Math.min(barAt(down), barAt(move));
      to.value = Math.max(barAt(down), barAt(move)) + 1;
      preview(range);
    };
    chart.onpointerup = (up) => {
      chart.onpointermove(up);
      chart.onpointermove = chart.onpointerup = null;
      commit(range);
    };
  });
}
