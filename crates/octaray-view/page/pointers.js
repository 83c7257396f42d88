// Mouse, pen and touch, as gestures.

import { stage } from "./dom.js";

/** @import { Place } from "./camera.js" */
/**
 * @typedef {object} Gestures
 * @property {(by: Place) => void} turn
 * @property {(by: Place) => void} pan
 * @property {(at: Place, factor: number) => void} zoom A factor below 1 goes closer.
 * @property {(at: Place) => void} click
 * @property {(at: Place) => void} doubleClick It comes in place of a second click.
 */

/** In pixels: how far a click may slip, and how far apart those of a double click may be. */
const SLIP = 4;
const DOUBLE_SLIP = 16;
const DOUBLE_MS = 400;

/** @type {(event: MouseEvent) => Place} */
const place = ({ clientX, clientY }) => [
  (2 * (clientX - stage.x) - stage.width) / stage.height,
  1 - (2 * (clientY - stage.y)) / stage.height,
];

/** @type {(a: Place, b: Place) => number} */
const pixelsApart = (a, b) => (Math.hypot(a[0] - b[0], a[1] - b[1]) * stage.height) / 2;

/**
 * @param {HTMLElement} surface
 * @param {Gestures} gestures
 */
export function followPointers(surface, gestures) {
  /** @type {Map<number, Place>} */
  const held = new Map();
  let mayClick = false;
  /** @type {{ at: Place, time: number } | undefined} */
  let lastClick;

  surface.addEventListener("pointerdown", (event) => {
    surface.setPointerCapture(event.pointerId);
    held.set(event.pointerId, place(event));
    mayClick = held.size === 1 && event.button === 0;
  });

  // Plain moves wait for the browser's next frame, and a draft could be traced meanwhile.
  const moves = /** @type {"pointermove"} */ ("onpointerrawupdate" in surface ? "pointerrawupdate" : "pointermove");
  surface.addEventListener(moves, (event) => {
    const [from, to] = [held.get(event.pointerId), place(event)];
    const slip = event.pointerType === "touch" ? 2 * SLIP : SLIP;
    if (!from || pixelsApart(from, to) <= (mayClick ? slip : 0)) return;
    mayClick = false;
    held.set(event.pointerId, to);
    const other = [...held].find(([id]) => id !== event.pointerId)?.[1];
    const [x, y] = [to[0] - from[0], to[1] - from[1]];
    if (other) {
      gestures.pan([x / 2, y / 2]);
      const factor = (pixelsApart(from, other) + 1) / (pixelsApart(to, other) + 1);
      gestures.zoom([(to[0] + other[0]) / 2, (to[1] + other[1]) / 2], factor);
    } else if (event.buttons > 1 || event.shiftKey || event.ctrlKey || event.metaKey) {
      gestures.pan([x, y]);
    } else {
      gestures.turn([x, y]);
    }
  });

  surface.addEventListener("pointerup", (event) => {
    const at = held.get(event.pointerId);
    held.delete(event.pointerId);
    if (!at || !mayClick) return;
    const isDouble =
      lastClick && event.timeStamp - lastClick.time < DOUBLE_MS && pixelsApart(lastClick.at, at) < DOUBLE_SLIP;
    lastClick = isDouble ? undefined : { at, time: event.timeStamp };
    (isDouble ? gestures.doubleClick : gestures.click)(at);
  });

  surface.addEventListener("pointercancel", (event) => held.delete(event.pointerId));
  surface.addEventListener("contextmenu", (event) => event.preventDefault());

  surface.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A pinch on a touchpad comes as a wheel with Ctrl, in smaller steps.
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30) * (event.ctrlKey ? 5 : 1);
      gestures.zoom(place(event), Math.exp(Math.tanh(pixels / 600)));
    },
    { passive: false },
  );
}
