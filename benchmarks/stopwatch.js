// Times from the next input until a component that holds `selector` has been drawn and painted.
// It starts out timing the page's own load.
window.stopwatch = {
  selector: ".heading h1", untilRest: true, start: 0, result: null,
  arm(selector, untilRest) {
    Object.assign(this, { selector, untilRest, start: null, result: null });
  },
};

for (const type of ["pointerdown", "keydown", "input"]) {
  addEventListener(type, ({ timeStamp }) => (stopwatch.start ??= timeStamp), true);
}

{
  const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const atRest = () =>
    document.querySelector('[data-test-script-state="notRunning"]') &&
    !document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]');

  async function stop(root) {
    const { start, untilRest } = stopwatch;
    await Promise.allSettled([...root.querySelectorAll("img")].map((picture) => picture.decode()));
    do await painted(); while (untilRest && !atRest());
    if (stopwatch.start === start) stopwatch.result ??= performance.now() - start;
  }

  // "drawn" does not leave a component's shadow root, so it has to be caught as it is sent.
  const dispatch = EventTarget.prototype.dispatchEvent;
  EventTarget.prototype.dispatchEvent = function (event) {
    if (event.type === "drawn" && stopwatch.start !== null && this.querySelector(stopwatch.selector)) stop(this);
    return dispatch.call(this, event);
  };
}
