// The label editor: a modal dialog whose picture and lists are drawn from `tools.data`.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = {
  n: "new", c: "class", delete: "delete", backspace: "delete", r: "replace", a: "adopt", p: "predictions", f: "comment",
  z: "undo", "[": "previous", "]": "next", ",": "previous", ".": "next", "+": "in", "=": "in", "-": "out", 0: "fit",
};
const NUDGING_MS = 600; // key presses this close together are one move

function enhance(root, tools) {
  let refresh = null;
  root.addEventListener("drawn", () => (refresh = startEditor(root.querySelector("dialog"), tools)));
  root.addEventListener("answered", () => refresh?.());
}

function startEditor(dialog, tools) {
  const part = (name) => dialog.querySelector(`.${name}`);
  const { size, can } = tools.data;
  const [outbox, search, comment] = [createOutbox(tools), part("class-search"), part("comment")];
  let chosen = tools.data.chosen; // {label: id}, {prediction: id}, {draft: true} or {}
  let loose = null; // where the chosen box is while it is being moved, or before it has a class
  let hinted = null; // the prediction under the pointer
  let showsPredictions = false;
  let lastClass, nudging, shownFlag;

  const labels = () => outbox.image().labels;
  const label = () => labels().find(({ id }) => id === outbox.idOf(chosen.label));
  const prediction = () => tools.data.predictions.find(({ id }) => id === chosen.prediction);
  const held = () => (can.draw ? (loose ?? label()?.box) : null);
  const listed = () => tools.data.predictions.filter((each) => each.kept || each === prediction());
  const near = (box, atLeast) =>
    tools.data.predictions
      .map((each) => [each, overlapOf(each.box, box)])
      .filter(([, overlap]) => overlap >= atLeast)
      .sort((a, b) => b[0].kept - a[0].kept || b[1] - a[1])
      .map(([each]) => each);
  const replacements = () => (can.replace && label() ? near(label().box, 0.1).slice(0, 3) : []);

  function scene() {
    const [own, picked] = [label(), prediction()];
    const predicted = tools.data.predictions
      .filter((each) => each === picked || each.id === hinted || (showsPredictions && each.kept))
      .map((each) => ({ ...each, look: each === picked ? "predicted chosen" : "predicted" }));
    const given = labels().filter(({ box }) => box).map((each) => {
      const isChosen = each.id === own?.id;
      return { ...each, label: true, words: each.name, box: (isChosen && loose) || each.box, look: each.state + (isChosen ? " chosen" : "") };
    });
    return { shapes: [...predicted, ...given, ...(chosen.draft ? [{ box: loose, look: "added chosen" }] : [])], held: held() };
  }

  function drop() {
    clearTimeout(nudging);
    if (chosen.draft) return;
    if (loose && label() && String(loose) !== String(label().box)) outbox.send("move", label().id, loose);
    loose = null;
  }
  function choose(next, box = null) {
    drop();
    [chosen, loose, hinted, search.value] = [next, box, null, ""];
  }
  const act = (action) => (...given) => {
    action(...given);
    render();
  };

  const canvas = createCanvas(part("canvas"), size, can.draw, scene, {
    choose: act((shape) => {
      if (shape && shape.id === undefined) return; // the new box itself
      if (can.locate) choose(shape ? { [shape.label ? "label" : "prediction"]: shape.id } : {});
    }),
    drag(box) {
      clearTimeout(nudging);
      loose = box;
      canvas.paint();
    },
    drop: act(() => (chosen.draft ? search.focus() : drop())),
    draw(box) {
      act(choose)({ draft: true }, box);
      search.focus();
    },
  });

  function classes() {
    const likely = chosen.draft ? [near(loose, 0.5)[0]?.name, lastClass] : [label()?.name];
    const all = new Set([...likely.filter(Boolean), ...tools.data.classes, ...labels().map(({ name }) => name)]);
    if (!can.locate && can.delete) for (const { name } of labels()) all.delete(name);
    return [...all];
  }
  const picker = createClassPicker(search, part("choices"), classes, act((name) => {
    drop();
    lastClass = name;
    if (label()) outbox.send("relabel", label().id, name);
    else if (chosen.draft) choose({ label: outbox.send("add", name, loose) });
    else if (can.delete) outbox.send("add", name, null);
    if (!can.locate && can.delete) choose({});
    dialog.focus();
  }));

  const step = (by) => {
    const all = [...labels().map(({ id }) => ({ label: id })), ...(showsPredictions ? listed() : []).map(({ id }) => ({ prediction: id }))];
    const at = all.findIndex((each) => each.label === label()?.id && each.prediction === chosen.prediction);
    if (all.length) actions.choose(all.at(at < 0 ? Math.min(by, 0) : (at + by) % all.length));
  };
  const zoom = (factor) => {
    canvas.zoomBy(factor);
    if (loose ?? label()?.box) canvas.bringIntoView(loose ?? label().box);
  };
  const focusOn = (input) => {
    render();
    input.focus();
  };
  const actions = {
    choose(next) {
      choose(next);
      if ((label() ?? prediction())?.box) canvas.bringIntoView((label() ?? prediction()).box);
    },
    new() {
      if (can.draw) choose({ draft: true }, canvas.boxInTheMiddle());
      else if (can.delete && !can.locate) focusOn(search, choose({}));
    },
    class: () => focusOn(search),
    comment: () => focusOn(comment),
    delete() {
      if (!can.delete) return;
      if (label()) outbox.send("delete", label().id);
      [chosen, loose] = [{}, null];
    },
    replace(id = replacements()[0]?.id) {
      if (id !== undefined) outbox.send("replace", label().id, id);
      hinted = null;
    },
    adopt: () => can.replace && prediction() && choose({ label: outbox.send("adopt", chosen.prediction) }),
    predictions: () => (showsPredictions = can.locate && !showsPredictions),
    flag() {
      outbox.send("flag", comment.value.trim());
      dialog.focus();
    },
    unflag: () => outbox.send("unflag"),
    undo: () => (chosen.draft ? choose({}) : outbox.send("undo")),
    previous: () => step(-1),
    next: () => step(1),
    in: () => zoom(1.6),
    out: () => zoom(1 / 1.6),
    fit: () => zoom(0),
    close: () => dialog.close(),
  };
  const run = act((name, ...given) => {
    drop();
    actions[name](...given);
  });

  const row = (does, isOn, name, note, look) => {
    const button = made("button", `row ${look}`, made("span", "", name), made("i", "", note ?? ""));
    button.dataset.does = JSON.stringify(does);
    return Object.assign(button, { ariaPressed: isOn, title: name });
  };
  const predictionRow = (each, does) => {
    const button = row(does, each === prediction(), each.name, each.confidence, "predicted");
    button.dataset.hints = each.id;
    return button;
  };
  // Rows are replaced only when they change, so that a click that is under way keeps its target.
  const fill = (list, rows) => {
    if (rows.length !== list.children.length || rows.some((each, at) => !each.isEqualNode(list.children[at]))) {
      list.replaceChildren(...rows);
      list.querySelector('[aria-pressed="true"]')?.scrollIntoView({ block: "nearest" });
    }
  };

  function render() {
    const [own, picked, { flag }, focused] = [label(), prediction(), outbox.image(), dialog.getRootNode().activeElement];
    const isAdding = !can.locate && can.delete && !own;
    dialog.dataset.chosen = chosen.draft ? "draft" : own ? "label" : picked ? "prediction" : isAdding ? "new" : "nothing";
    part("chosen-name").textContent = chosen.draft ? "New box" : isAdding ? "Add a label" : (own?.name ?? picked?.words ?? "");
    part("chosen-box").textContent = held() ? `${held().slice(2).map(Math.round).join(" × ")} at ${held().slice(0, 2).map(Math.round).join(", ")}` : "";
    fill(part("replacements"), replacements().map((each) => predictionRow(each, ["replace", each.id])));
    fill(part("labels"), labels().map(({ id, name, state, note }) => {
      const isOn = id === own?.id;
      return row(["choose", isOn && can.delete ? {} : { label: id }], isOn, name, note || (state === "given" ? "" : state), state);
    }));
    fill(part("predictions"), (showsPredictions ? listed() : []).map((each) => predictionRow(each, ["choose", { prediction: each.id }])));
    part("predictions-switch")?.setAttribute("aria-pressed", showsPredictions);
    if (flag !== shownFlag) comment.value = (shownFlag = flag) ?? "";
    dialog.classList.toggle("flagged", flag !== null);
    part("flag").textContent = flag === null ? "Flag" : "Save";
    part("undo").disabled = !tools.data.canUndo && !outbox.isBusy();
    part("status").textContent = outbox.isBusy() ? "Saving…" : tools.data.status;
    part("refusal").textContent = outbox.refusal();
    picker.offer();
    canvas.paint();
    // With the focus outside the dialog, keys would reach the page behind it.
    if (dialog.open && (!focused?.checkVisibility() || focused.disabled)) {
      ([...dialog.querySelectorAll(".row")].find((each) => each.dataset.does === focused?.dataset.does) ?? dialog).focus();
    }
  }

  function nudge(event) {
    const by = ARROWS[event.key].map((sign) => sign * (event.shiftKey ? 10 : 1));
    loose = dragged(held(), event.altKey || event.ctrlKey ? [1, 1] : [0, 0], by, size);
    clearTimeout(nudging);
    nudging = setTimeout(act(drop), NUDGING_MS);
  }
  function escape({ target }) {
    if (target.matches("input") && !chosen.draft) search.value = "";
    else if (chosen.draft) choose({});
    else return dialog.close();
    dialog.focus();
  }
  dialog.addEventListener("keydown", (event) => {
    event.stopPropagation();
    const action = KEYS[event.key.toLowerCase()];
    if (event.key === "Escape") act(escape)(event);
    else if (event.target === comment && event.key === "Enter" && !event.isComposing) run("flag");
    else if (event.target.matches("input")) return;
    else if (event.key in ARROWS && held()) act(nudge)(event);
    else if (event.key === "Enter" && event.target === dialog) run("class");
    else if (action && (action === "undo" || !(event.ctrlKey || event.metaKey))) run(action);
    else return;
    event.preventDefault();
  });
  dialog.addEventListener("keyup", (event) => event.stopPropagation());
  dialog.addEventListener("click", ({ target }) => {
    const does = target.closest("[data-does]")?.dataset.does;
    if (!does) return;
    dialog.focus();
    run(...JSON.parse(does));
  });
  for (const type of ["pointerover", "focusin"]) {
    dialog.addEventListener(type, ({ target }) => {
      const id = target.closest("[data-hints]")?.dataset.hints;
      if (hinted !== (hinted = id === undefined ? null : +id)) canvas.paint();
    });
  }
  dialog.addEventListener("close", () => {
    drop();
    if (comment.value.trim() && comment.value.trim() !== shownFlag) outbox.send("flag", comment.value.trim());
    outbox.send("close");
  });

  function refresh() {
    if (!dialog.open && !outbox.isBusy()) {
      dialog.showModal();
      dialog.focus();
    }
    if (!can.delete) chosen = { label: labels()[0]?.id };
    render();
  }
  refresh();
  return refresh;
}
