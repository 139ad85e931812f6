// What every component does: draw Python's markup, explain [data-tip], and report [data-event].
// A component's own file may add `function enhance(root, tools)`, which runs once; `root` gets a
// "drawn" event after each new markup, and an "answered" event when only the data may be new.

function create(parentElement, tools) {
  const frame = Object.assign(document.createElement("div"), { className: "unieval" });
  const root = document.createElement("div");
  const tooltip = Object.assign(document.createElement("div"), { className: "tooltip", popover: "manual" });
  frame.append(root, tooltip);
  parentElement.append(frame);

  tools.hideTip = () => tooltip.hidePopover();
  tools.showTip = (text, x, y) => {
    tooltip.textContent = text;
    tooltip.showPopover();
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    tooltip.style.left = `${Math.max(4, Math.min(x + 12, innerWidth - width - 8))}px`;
    tooltip.style.top = `${y + height + 24 > innerHeight ? y - height - 10 : y + 18}px`;
  };
  const explain = (target, x, y) => {
    const text = target.closest("[data-tip]")?.dataset.tip;
    text ? tools.showTip(text, x, y) : tools.hideTip();
  };
  const report = (event) => {
    const payload = event.target.closest("[data-event], summary")?.dataset.event; // a summary only unfolds
    if (!payload || event.defaultPrevented) return;
    event.preventDefault();
    tools.send(JSON.parse(payload));
  };
  root.addEventListener("pointermove", (event) => explain(event.target, event.clientX, event.clientY));
  root.addEventListener("focusin", ({ target }) => {
    const { left, bottom } = target.getBoundingClientRect();
    if (target.matches(":focus-visible")) explain(target, left, bottom - 10);
  });
  for (const type of ["pointerleave", "focusout", "drawn"]) root.addEventListener(type, tools.hideTip);
  // On the frame, so that a component's own handlers on the root come first.
  frame.addEventListener("click", report);
  frame.addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && report(event));
  if (typeof enhance === "function") enhance(root, tools);
  return root;
}

export default function ({ parentElement, data, setTriggerValue }) {
  const tools = (parentElement.tools ??= {});
  tools.data = data;
  tools.send = (payload) => setTriggerValue("event", JSON.stringify(payload));
  const root = (tools.root ??= create(parentElement, tools));
  if (tools.markup === data.markup) return void root.dispatchEvent(new Event("answered"));

  // New markup must not cost a keyboard user their place.
  const focusable = () => [...root.querySelectorAll("[tabindex], input, button, select")];
  const place = focusable().indexOf(parentElement.activeElement);
  root.innerHTML = tools.markup = data.markup;
  root.dispatchEvent(new Event("drawn"));
  if (place >= 0) focusable()[place]?.focus({ preventScroll: true });
}
