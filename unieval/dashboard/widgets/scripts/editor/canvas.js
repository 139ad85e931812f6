// The picture with its shapes: zooming, panning, choosing, and dragging boxes.
// `scene()` gives what to draw. `on` hears of `choose(shape)`, `drag(box)`, `drop()` and `draw(box)`.

const GRIPS = [[-1, -1], [1, -1], [1, 1], [-1, 1], [0, -1], [1, 0], [0, 1], [-1, 0]];
const REACH = 7; // screen pixels within which a handle or an outline is caught
const MOST_NAMES = 40;

function createCanvas(svg, size, canDraw, scene, on) {
  const layer = svg.querySelector(".shapes");
  let centre = size.map((side) => side / 2);
  let zoom = 1;
  let gesture = null;

  // Image pixels in one screen pixel.
  const unit = () => Math.max(size[0] / (svg.clientWidth - 16), size[1] / (svg.clientHeight - 16)) / zoom;
  const span = () => [svg.clientWidth * unit(), svg.clientHeight * unit()];
  const pointOf = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    return [x, y];
  };
  const gripPoint = (box, grip) => grip.map((side, axis) => box[axis] + (box[axis + 2] * (side + 1)) / 2);
  const element = (name, attributes, text = "") => {
    const made = document.createElementNS(svg.namespaceURI, name);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.textContent = text;
    return made;
  };
  const pathOf = ({ box: [x, y, width, height], outline }) =>
    outline?.map((line) => `M${line.join(" ")}${line.length > 4 ? "z" : ""}`).join("") ?? `M${x} ${y}h${width}v${height}h${-width}z`;

  function paint() {
    if (!svg.clientWidth) return;
    const [width, height] = span();
    centre = span().map((seen, axis) => (seen >= size[axis] ? size[axis] / 2 : clamp(centre[axis], seen * 0.45, size[axis] - seen * 0.45)));
    svg.setAttribute("viewBox", `${centre[0] - width / 2} ${centre[1] - height / 2} ${width} ${height}`);
    const { shapes, held } = scene();
    const drawn = gesture?.box ? [...shapes, { box: gesture.box, look: "added chosen" }] : shapes;
    const parts = drawn.flatMap((shape) => ["halo", shape.look].map((look) => element("path", { class: look, d: pathOf(shape) })));
    const pixel = unit();
    for (const { box, words, look } of shapes) {
      if (!words || (shapes.length > MOST_NAMES && !look.includes("chosen"))) continue;
      const y = look.includes("predicted") ? box[1] + box[3] + 13 * pixel : box[1] - 5 * pixel;
      const place = `translate(${box[0]} ${clamp(y, 8 * pixel, size[1])}) scale(${pixel})`;
      parts.push(element("text", { class: look, transform: place }, words));
    }
    for (const [x, y] of held ? gripsOf(held).map((grip) => gripPoint(held, grip)) : []) {
      parts.push(element("rect", { class: "handle", x: x - 4 * pixel, y: y - 4 * pixel, width: 8 * pixel, height: 8 * pixel }));
    }
    layer.replaceChildren(...parts);
  }

  // A small box has room for its corners only.
  const gripsOf = (box) => GRIPS.slice(0, Math.min(box[2], box[3]) > 5 * REACH * unit() ? 8 : 4);
  const smallest = (shapes) => shapes.toSorted((a, b) => areaOf(a.box) - areaOf(b.box))[0];
  const under = (point) => scene().shapes.filter(({ box }) => holds(box, point, (REACH / 2) * unit()));

  // A drag moves only the chosen box, or one caught by its outline: new boxes are often drawn inside large ones.
  function aimAt(event) {
    const [point, { held }, reach] = [pointOf(event), scene(), REACH * unit()];
    if (event.button > 0 || event.buttons > 1 || !canDraw) return { does: "pan" };
    if (event.shiftKey) return { does: "draw" };
    const isNear = (grip) => gripPoint(held, grip).every((value, axis) => Math.abs(value - point[axis]) <= reach);
    const grip = held && gripsOf(held).find(isNear);
    if (grip || (held && holds(held, point, reach / 2))) return { does: "drag", grip: grip ?? [0, 0], from: held };
    const shape = smallest(under(point).filter(({ box, label }) => label && !holds(box, point, -reach / 2)));
    return shape ? { does: "drag", grip: [0, 0], from: shape.box, shape } : { does: "draw" };
  }
  const cursorFor = ({ does, grip }) => {
    if (does !== "drag") return does === "draw" ? "crosshair" : zoom > 1 ? "grab" : "default";
    const way = `${["n", "", "s"][grip[1] + 1]}${["w", "", "e"][grip[0] + 1]}`;
    return way ? `${way}-resize` : "move";
  };

  svg.addEventListener("pointerdown", (event) => {
    gesture = { ...aimAt(event), start: pointOf(event), isClick: true };
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    if (!gesture) return void (svg.style.cursor = cursorFor(aimAt(event)));
    const point = pointOf(event);
    const by = point.map((value, axis) => value - gesture.start[axis]);
    if (gesture.isClick && Math.hypot(...by) < 4 * unit()) return;
    if (gesture.isClick && gesture.shape) on.choose(gesture.shape);
    gesture.isClick = false;
    if (gesture.does === "drag") return on.drag(dragged(gesture.from, gesture.grip, by, size));
    if (gesture.does === "draw") gesture.box = spanned(gesture.start, point, size);
    else centre = centre.map((value, axis) => value - by[axis]);
    paint();
  });
  svg.addEventListener("pointerup", (event) => {
    const ended = gesture;
    gesture = null;
    if (ended?.isClick && !event.button) on.choose(smallest(under(ended.start)));
    else if (ended?.does === "drag") on.drop();
    else if (ended?.box && areaOf(ended.box)) on.draw(ended.box);
    paint();
  });
  svg.addEventListener("pointercancel", () => (gesture = null));
  svg.addEventListener("contextmenu", (event) => event.preventDefault());
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoomBy(2 ** (-clamp(event.deltaY, -120, 120) / 300), pointOf(event));
  });
  new ResizeObserver(paint).observe(svg);

  function zoomBy(factor, at = centre) {
    const before = zoom;
    zoom = clamp(zoom * factor, 1, Math.max(Math.max(...size) / 40, 2));
    centre = centre.map((value, axis) => at[axis] + ((value - at[axis]) * before) / zoom);
    paint();
  }

  return {
    paint,
    zoomBy,
    bringIntoView(box) {
      const middle = gripPoint(box, [0, 0]);
      if (span().some((seen, axis) => Math.abs(middle[axis] - centre[axis]) > seen * 0.4)) centre = middle;
      paint();
    },
    boxInTheMiddle() {
      const half = span().map((seen, axis) => Math.min(seen, size[axis]) / 10 + 1);
      return spanned(...[-1, 1].map((sign) => centre.map((value, axis) => value + sign * half[axis])), size);
    },
  };
}
