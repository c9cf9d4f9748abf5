// The squarified treemap of Bruls, Huizing and van Wijk (2000).

import { sum } from "./dom.js";

/** Boxes {x, y, width, height} that tile a rectangle, with areas in proportion to falling sizes. */
function squarify(sizes, width, height) {
  const scale = (width * height) / sum(sizes);
  const areas = sizes.map((size) => size * scale);
  const free = { x: 0, y: 0, width, height };
  const boxes = [];
  while (boxes.length < areas.length) {
    const upright = free.width >= free.height;
    const side = upright ? free.height : free.width;
    const first = boxes.length;
    // The worst aspect ratio in a strip that ends with `last`.
    const worst = (last, total) =>
      Math.max((side ** 2 * areas[first]) / total ** 2, total ** 2 / (side ** 2 * areas[last]));
    let [end, total] = [first + 1, areas[first]];
    while (end < areas.length && worst(end, total + areas[end]) <= worst(end - 1, total)) {
      total += areas[end++];
    }
    const thickness = total / side;
    let along = 0;
    for (const area of areas.slice(first, end)) {
      const length = area / thickness;
      boxes.push(upright
        ? { x: free.x, y: free.y + along, width: thickness, height: length }
        : { x: free.x + along, y: free.y, width: length, height: thickness });
      along += length;
    }
    free[upright ? "x" : "y"] += thickness;
    free[upright ? "width" : "height"] -= thickness;
  }
  return boxes;
}

/** Lay topics out in a rectangle with gaps between them, as [topic, box]. */
export function tile(list, width, height, gap) {
  return squarify(list.map((topic) => topic.share), width + gap, height + gap).map((box, at) => [
    list[at],
    { ...box, width: Math.max(box.width - gap, 1), height: Math.max(box.height - gap, 1) },
  ]);
}

export const placed = ({ x, y, width, height }) => ({
  left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px`,
});
