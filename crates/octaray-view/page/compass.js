// The file's axes, as the camera sees them.

import { axes } from "./camera.js";
import { element } from "./dom.js";

/** @param {import("./camera.js").Pose} pose */
export function showCompass(pose) {
  const { right, top } = axes(pose);
  [...element("compass", SVGSVGElement).children].forEach(({ children: [line, label] }, axis) => {
    const [x, y] = [right[axis], -top[axis]];
    line.setAttribute("x2", String(15 * x));
    line.setAttribute("y2", String(15 * y));
    label.setAttribute("transform", `translate(${22 * x} ${22 * y})`);
  });
}
