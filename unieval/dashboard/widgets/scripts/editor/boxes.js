// Boxes are [x, y, width, height] in the image's pixels.

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const areaOf = (box) => box[2] * box[3];

function overlapOf(a, b) {
  const shared = (axis) => Math.max(0, Math.min(a[axis] + a[axis + 2], b[axis] + b[axis + 2]) - Math.max(a[axis], b[axis]));
  const both = shared(0) * shared(1);
  return both / (areaOf(a) + areaOf(b) - both || 1);
}

function holds(box, point, margin) {
  return [0, 1].every((axis) => box[axis] - margin <= point[axis] && point[axis] <= box[axis] + box[axis + 2] + margin);
}

// `grip` says, for x and y, what is held: -1 the near side, 1 the far side, 0 neither. [0, 0] is the whole box.
// What moves stays inside the image, and what does not keeps its exact value.
function dragged(box, grip, by, size) {
  const moved = [...box];
  for (const axis of [0, 1]) {
    const [near, far, step] = [box[axis], box[axis] + box[axis + 2], Math.round(by[axis])];
    if (!step) continue;
    if (!grip[0] && !grip[1]) {
      moved[axis] = clamp(near + step, Math.min(near, 0), Math.max(near, size[axis] - box[axis + 2]));
    } else if (grip[axis]) {
      const [held, still] = grip[axis] < 0 ? [near, far] : [far, near];
      const to = clamp(held + step, 0, size[axis]);
      if (Math.abs(to - still) >= 1) [moved[axis], moved[axis + 2]] = [Math.min(to, still), Math.abs(to - still)];
    }
  }
  return moved;
}

function spanned(from, to, size) {
  const [a, b] = [from, to].map((point) => point.map((value, axis) => clamp(Math.round(value), 0, size[axis])));
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.abs(a[0] - b[0]), Math.abs(a[1] - b[1])];
}
