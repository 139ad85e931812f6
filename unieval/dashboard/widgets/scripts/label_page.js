// A page of suggestions: ticks are kept here until the page is decided. Arrows move, Space ticks, E edits.
// A accepts the ticked ones. With none ticked there is nothing to accept, and it takes X to reject the page.

function enhance(root, tools) {
  const changed = new Map(); // ticks outlast a redrawing, such as after an edit
  const boxes = () => [...root.querySelectorAll("input")];
  const button = () => root.querySelector(".decide");
  const shortcut = () => (boxes().some((box) => box.checked) ? "a" : "x");

  function count() {
    const ticked = boxes().filter((box) => box.checked).length;
    const parts = [ticked && `accept ${ticked}`, boxes().length > ticked && `reject ${boxes().length - ticked}`];
    if (!button()) return;
    button().firstChild.textContent = parts.filter(Boolean).join(", ").replace(/^./, (first) => first.toUpperCase());
    button().lastChild.textContent = shortcut().toUpperCase();
    button().classList.toggle("rejects", !ticked);
  }
  function tick(box, isOn) {
    changed.set(box.value, (box.checked = isOn));
    count();
  }
  function decide() {
    if (!button() || button().ariaDisabled) return;
    button().ariaDisabled = true; // until Python answers, so that a double press decides nothing unseen
    tools.send(["decide", Object.fromEntries(boxes().map((box) => [box.value, box.checked]))]);
  }

  root.addEventListener("drawn", () => {
    for (const box of boxes()) box.checked = changed.get(box.value) ?? box.checked;
    for (const edit of root.querySelectorAll(".edit")) edit.tabIndex = -1;
    count();
  });
  root.addEventListener("answered", () => button()?.removeAttribute("aria-disabled"));
  root.addEventListener("change", ({ target }) => tick(target, target.checked));
  root.addEventListener("click", ({ target, detail }) => {
    if (target.closest(".decide") && detail < 2) decide();
    if (target.dataset.tick) for (const box of boxes()) tick(box, target.dataset.tick === "all");
  });

  const stop = new AbortController();
  document.addEventListener("keydown", (event) => {
    if (!root.isConnected) return stop.abort();
    const [target] = event.composedPath();
    const [all, key] = [boxes(), event.key.toLowerCase()];
    const at = all.indexOf(target);
    const isElsewhere = at < 0 && target.closest("input, textarea, select, [role=slider], [role=tab], [role=radio]:not(button)");
    if (!all.length || isElsewhere || event.altKey || event.ctrlKey || event.metaKey) return;
    const columns = getComputedStyle(root.querySelector(".fix-tiles")).gridTemplateColumns.split(" ").length;
    const step = { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns }[key];
    if (step && at >= 0) all[at + step]?.focus();
    else if (step === 1) all[0].focus();
    else if (key === "e" && at >= 0) tools.send(["edit", target.value]);
    else if (key === "z" && at >= 0 && !event.repeat) tools.send(["undo"]); // Streamlit's shortcuts skip inputs
    else if (key === shortcut() && !event.repeat) decide();
    else return;
    event.preventDefault();
  }, { signal: stop.signal });
}
