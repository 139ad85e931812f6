// Shows the detail view as a modal dialog, with arrow keys for next and previous.

function enhance(root, tools) {
  let opener = document.activeElement;
  while (opener?.shadowRoot?.activeElement) opener = opener.shadowRoot.activeElement;

  root.addEventListener("drawn", () => {
    const dialog = root.querySelector("dialog");
    dialog.showModal();
    dialog.focus();
    dialog.addEventListener("close", () => {
      opener?.focus({ preventScroll: true });
      tools.send(["close"]);
    });
    dialog.addEventListener("click", ({ target, clientX, clientY }) => {
      const { left, right, top, bottom } = dialog.getBoundingClientRect();
      const outside = target === dialog && (clientX < left || clientX > right || clientY < top || clientY > bottom);
      if (outside || target.closest(".close")) dialog.close();
    });
    dialog.addEventListener("keydown", ({ key }) => {
      const button = { ArrowLeft: ".previous", ArrowRight: ".next" }[key];
      if (button) dialog.querySelector(button).click();
    });
  });
}
