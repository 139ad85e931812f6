// Edits show at once, and are sent again with each later one until Python has answered for them:
// Streamlit keeps only the last of the events that come during a rerun.

function createOutbox(tools) {
  const sender = Math.random().toString(36).slice(2);
  let count = 0;
  let pending = [];

  const answer = () => (tools.data.sender === sender ? tools.data : { done: 0, added: {}, refusal: "" });
  // Until Python names a new label, it is known by the number of the edit that added it.
  const idOf = (id) => answer().added[id] ?? id;

  const foresee = (image, [number, action, ...given]) => {
    const label = image.labels.find(({ id }) => id === idOf(given[0]));
    const change = (fields) =>
      label && Object.assign(label, fields, { state: label.state === "added" ? "added" : "changed" });
    const predicted = (wanted) => tools.data.predictions.find(({ id }) => id === wanted);
    const add = ({ name, box, outline }) => image.labels.push({ id: `@${number}`, name, box, outline, state: "added" });
    if (action === "relabel") change({ name: given[1] });
    else if (action === "move") change({ box: given[1] });
    else if (action === "replace") change({ box: predicted(given[1]).box, outline: predicted(given[1]).outline });
    else if (action === "delete") image.labels = image.labels.filter((each) => each !== label);
    else if (action === "add") add({ name: given[0], box: given[1] });
    else if (action === "adopt") add(predicted(given[0]));
    else if (action === "flag") image.flag = given[0];
    else if (action === "unflag") image.flag = null;
  };

  return {
    idOf,
    refusal: () => answer().refusal,
    isBusy: () => pending.some(([number]) => number > answer().done),
    send(...edit) {
      pending = [...pending.filter(([number]) => number > answer().done), [++count, ...edit]];
      tools.send([sender, pending]);
      return `@${count}`;
    },
    image() {
      const image = { labels: tools.data.labels.map((label) => ({ ...label })), flag: tools.data.flag };
      for (const edit of pending) if (edit[0] > answer().done) foresee(image, edit);
      return image;
    },
  };
}
