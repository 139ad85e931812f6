// What the whole tab needs, set up once.

// Streamlit opens a page at a bare address, and only then adds the view to it. Left as two entries in the
// browser's history, the bare one would make every second press of Back do nothing.
function keepHistoryTidy() {
  history.pushState = (...entry) =>
    History.prototype[location.search ? "pushState" : "replaceState"].apply(history, entry);
}

// Streamlit would only say "status 401". A reload shows the sign-in form, which leads back to this view.
function reloadWhenSignedOut() {
  // Safari tells no status, so there every request of a script's is a reason to ask.
  const mayBeRefusal = ({ name, initiatorType, responseStatus = 401 }) =>
    responseStatus === 401 && ["fetch", "xmlhttprequest"].includes(initiatorType) && name !== location.href;
  new PerformanceObserver(async (requests) => {
    if (!requests.getEntries().some(mayBeRefusal)) return;
    const answer = await fetch(location.href, { method: "HEAD", cache: "no-store" }).catch(() => null);
    if (answer?.status === 401) location.reload();
  }).observe({ type: "resource" });
}

// A restarted server knows none of the page's controls and none of its uploads until it has drawn it again,
// and Streamlit would leave that to the next click, which is then lost.
function redrawWhenReconnected(root, tools) {
  const app = document.querySelector("[data-test-connection-state]");
  const observer = new MutationObserver(() => {
    if (!root.isConnected) observer.disconnect();
    else if (app.dataset.testConnectionState === "CONNECTED") tools.send(["reconnected"]);
  });
  observer.observe(app, { attributeFilter: ["data-test-connection-state"] });
}

// Users' text is set in code spans, and Streamlit hands a label to screen readers as it was written.
function speakLabelsPlainly() {
  const tidy = () => {
    for (const element of document.querySelectorAll('[aria-label*="` "]')) {
      const plain = element.ariaLabel.replace(/(`+) (.*?) \1/g, "$2");
      if (plain !== element.ariaLabel) element.ariaLabel = plain;
    }
  };
  new MutationObserver(tidy).observe(document.body, { subtree: true, childList: true, attributeFilter: ["aria-label"] });
  tidy();
}

function enhance(root, tools) {
  redrawWhenReconnected(root, tools);
  if (Object.hasOwn(history, "pushState")) return;
  keepHistoryTidy();
  reloadWhenSignedOut();
  speakLabelsPlainly();
}
