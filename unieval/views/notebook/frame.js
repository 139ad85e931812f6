function watch(cell) {
  const frame = cell.querySelector("iframe");
  const source = new URL(frame.src);
  // A token becomes a cookie, which a frame keeps only under the notebook's own host name.
  if (source.searchParams.has("token") && location.hostname === "localhost") {
    source.hostname = "localhost";
    frame.src = source;
  }
  let wasReached = true;
  async function check() {
    const asked = fetch(new URL("/_stcore/health", source), { mode: "no-cors", cache: "no-store" });
    const isReached = await asked.then(() => true, () => false);
    if (isReached && !wasReached) frame.src = source;
    wasReached = isReached;
    cell.querySelector(".reached").hidden = !isReached;
    cell.querySelector(".unreached").hidden = isReached;
    if (cell.isConnected) setTimeout(check, 3000);
  }
  check();
}
