// The controls of the section plane.

import { axes } from "./camera.js";
import { box, input, onNumber, select, showNumber } from "./dom.js";
import { AXES, add, axisName, corners, dot, mix, normalize, round, rounded, scale } from "./vector.js";

/** @import { Plane, Store } from "./store.js" */
/** @import { Vector } from "./vector.js" */

/**
 * The direction in which a plane's level is measured. Across an axis, the level is the file's coordinate.
 * @type {(normal: Vector) => Vector}
 */
const gauge = (normal) => normalize(axisName(normal)?.startsWith("−") ? scale(normal, -1) : normal);

/** @param {Store} store */
export function connectSection(store) {
  const [side, slider, level] = [select("section"), input("slider"), input("level")];
  const center = rounded(mix(...store.scene.bounds, 0.5), store.extent);
  side.append(...[...AXES.keys()].map((name) => new Option(`the ${name} side`, name)));

  side.addEventListener("change", () => {
    const { section, target } = store.state;
    const axis = AXES.get(side.value);
    const isFlipped = axis && section && Math.abs(dot(axis, section.normal)) === 1;
    const near = { point: rounded(target, store.extent), normal: rounded(scale(axes(store.state).forward, -1), 1) };
    const across = axis && { point: isFlipped ? section.point : center, normal: axis };
    store.change({ section: across ?? (side.value === "near" ? near : null) });
  });

  const moveTo = (/** @type {number} */ value) => {
    const normal = store.state.section?.normal;
    if (!normal) return;
    const way = gauge(normal);
    const point = axisName(normal)
      ? scale(way, value)
      : rounded(add(center, way, value - dot(center, way)), store.extent);
    store.change({ section: { point, normal } });
  };
  onNumber(level, moveTo);
  onNumber(slider, (value) => {
    // Rounded inwards, an end would cut a flat side off.
    const end = [slider.min, slider.max].map(Number).find((own) => Math.abs(own - value) < store.extent / 1e4);
    moveTo(end ?? round(value, 100 * store.extent));
  });

  /** @type {Plane | null | undefined} */
  let shown;
  store.subscribe(() => {
    const { section } = store.state;
    if (section === shown) return;
    shown = section;
    side.value = section ? (axisName(section.normal) ?? "other") : "none";
    box("cut").hidden = !section;
    if (!section) return;
    const way = gauge(section.normal);
    const levels = corners(store.scene.bounds).map((corner) => dot(corner, way));
    [slider.min, slider.max] = [String(Math.min(...levels)), String(Math.max(...levels))];
    [slider, level].forEach((field) => showNumber(field, round(dot(section.point, way), store.extent)));
  });
}
