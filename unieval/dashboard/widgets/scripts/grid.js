// The grid's pointer and keyboard handling: open a tile, choose a region to zoom in on, change an option.

const PHONE = 560, SMALLEST_TILE = 56, PHONE_TILE = 72; // pixels

function enhance(root, tools) {
  let mosaic, tiles, columns;
  let anchor = null; // the cell where the region began
  let region = null; // first row, first column, last row, last column
  let dragging = false;

  const place = (cell) => [Math.floor(cell / columns), cell % columns];
  const cellAt = ({ clientX, clientY }) => {
    const { left, top, width } = mosaic.getBoundingClientRect();
    const step = (offset, last) => Math.max(0, Math.min(Math.floor(offset / (width / columns)), last));
    return step(clientY - top, place(tiles.length - 1)[0]) * columns + step(clientX - left, columns - 1);
  };
  const choose = (cell) => {
    const [from, to] = [place(anchor), place(cell)];
    region = [Math.min, Math.max].flatMap((pick) => [pick(from[0], to[0]), pick(from[1], to[1])]);
    mosaic.classList.add("choosing");
    tiles.forEach((tile, at) => {
      const [row, column] = place(at);
      const inside = region[0] <= row && row <= region[2] && region[1] <= column && column <= region[3];
      tile.classList.toggle("in-region", inside);
    });
  };
  const forget = () => {
    anchor = region = null;
    dragging = false;
    mosaic?.classList.remove("choosing");
  };
  const act = (cell) => {
    tools.send(region ? ["zoom", ...region] : ["open", cell]);
    tools.hideTip();
    forget();
  };
  const canZoom = () => "zooms" in mosaic.dataset && !mosaic.classList.contains("wrapped");

  // On a phone the rows wrap, so each tile cuts its own picture out of the one that holds them all.
  const fit = () => {
    const drawn = Number(mosaic?.dataset.columns), width = mosaic?.offsetWidth;
    const wraps = width > 0 && innerWidth < PHONE && width / drawn < SMALLEST_TILE;
    columns = wraps ? Math.max(Math.floor(width / PHONE_TILE), 2) : drawn;
    mosaic?.classList.toggle("wrapped", wraps);
    mosaic?.style.setProperty("--across", columns);
    const sprite = wraps && mosaic.querySelector(".sprite");
    if (!sprite) return;
    const rows = Math.ceil(tiles.length / drawn);
    const share = (at, count) => `${(100 * at) / Math.max(count - 1, 1)}%`;
    mosaic.style.setProperty("--sprite", `url("${sprite.src}")`);
    tiles.forEach((tile, at) =>
      tile.style.setProperty("--at", `${share(at % drawn, drawn)} ${share(Math.floor(at / drawn), rows)}`),
    );
  };
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(root);

  root.addEventListener("drawn", () => {
    mosaic = root.querySelector(".mosaic");
    tiles = [...root.querySelectorAll(".crop")];
    fit();
    for (const tile of tiles) tile.ariaLabel = tile.dataset.tip;
    if (tiles.length) tiles[0].tabIndex = 0;
    forget();
  });
  root.addEventListener("change", ({ target }) => tools.send(["set", target.dataset.option, target.value]));

  root.addEventListener("pointerdown", (event) => {
    if (event.button || !event.target.closest(".crop")) return;
    forget();
    anchor = cellAt(event);
    dragging = true;
    mosaic.setPointerCapture(event.pointerId);
  });
  root.addEventListener("pointermove", (event) => {
    if (dragging && canZoom() && (region || cellAt(event) !== anchor)) choose(cellAt(event));
  });
  root.addEventListener("pointerup", (event) => {
    if (dragging) region || cellAt(event) === anchor ? act(anchor) : forget();
  });
  root.addEventListener("pointercancel", forget);

  // One tile at a time is in the tab order.
  root.addEventListener("focusin", ({ target }) => {
    if (tiles.includes(target)) for (const tile of tiles) tile.tabIndex = tile === target ? 0 : -1;
  });
  root.addEventListener("keydown", (event) => {
    const cell = tiles.indexOf(event.target);
    if (cell < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (step) {
      const next = tiles[cell + step] ? cell + step : cell;
      tiles[next].focus();
      if (event.shiftKey && canZoom()) {
        anchor ??= cell;
        choose(next);
      } else forget();
    } else if (event.key === "Enter" || event.key === " ") act(cell);
    else if (event.key === "Backspace") tools.send(["out"]);
    else if (event.key === "Escape") forget();
    else return;
    event.preventDefault();
  });
}
