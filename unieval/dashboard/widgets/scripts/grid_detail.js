// Shows the detail view as a modal dialog, with arrow keys for next and previous, and E to edit.

function enhance(root, tools) {
  let opener = document.activeElement;
  while (opener?.shadowRoot?.activeElement) opener = opener.shadowRoot.activeElement;

  // Steps are counted here, since the dialog on screen lags behind quick presses.
  let cell = null;

  root.addEventListener("drawn", () => {
    const dialog = root.querySelector("dialog");
    const step = (by) => {
      const cells = +dialog.dataset.cells;
      cell = ((cell ?? +dialog.dataset.cell) + by + cells) % cells;
      tools.send(["open", cell]);
    };
    dialog.showModal();
    dialog.focus();
    dialog.addEventListener("close", () => {
      cell = null;
      opener?.focus({ preventScroll: true });
      tools.send(["close"]);
    });
    dialog.addEventListener("click", ({ target, clientX, clientY }) => {
      const { left, right, top, bottom } = dialog.getBoundingClientRect();
      const outside = target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom);
      if (outside || target.closest(".close")) dialog.close();
      else if (target.dataset.step) step(+target.dataset.step);
    });
    dialog.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key.toLowerCase() === "e" && !ctrlKey && !metaKey) dialog.querySelector(".edit")?.click();
      const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (by) step(by);
    });
  });
}
