// The last two points that were clicked: what they are, how far apart, and where they show.

import { locate, reach } from "./camera.js";
import { box, element, stage, write } from "./dom.js";
import { ask } from "./server.js";
import { clamp, distance, mix, round, rounded, subtract } from "./vector.js";

/** @import { Place } from "./camera.js" */
/** @import { View } from "./store.js" */
/** @import { Vector } from "./vector.js" */
/**
 * @typedef {object} Pick
 * @property {number} object
 * @property {string | null} name
 * @property {number} primitive
 * @property {boolean} is_triangle
 * @property {Vector} position
 */

export class Picks {
  /** @type {Pick[]} */
  #picks = [];
  /** @type {Pick[]} */
  #beforeClick = [];
  /** Tells whether an answer is still wanted. */
  #clicks = 0;
  /** @type {View | undefined} */
  #view;
  #extent;

  /** @param {number} extent The size of the scene, which decides how many decimals show. */
  constructor(extent) {
    this.#extent = extent;
  }

  /** @param {View} view That of the frame on show. */
  follow(view) {
    this.#view = view;
    if (this.#picks.length > 0) this.#draw();
  }

  /**
   * @param {Place} place
   * @returns {Promise<Pick | null>}
   */
  async at([x, y]) {
    if (!this.#view) return null;
    const [width, height] = this.#view.size;
    const pixel = [clamp((width + x * height) / 2, 0, width - 1), clamp(((1 - y) * height) / 2, 0, height - 1)];
    return ask("pick", [this.#view, pixel.map(Math.floor)]);
  }

  /** @param {Place} place */
  async click(place) {
    const click = (this.#clicks += 1);
    this.#beforeClick = this.#picks;
    const pick = await this.at(place);
    if (click === this.#clicks) this.#set(pick ? [...this.#picks.slice(-1), pick] : []);
  }

  /** For a click that has turned out to be half of a double click. */
  takeBack() {
    this.#clicks += 1;
    this.#set(this.#beforeClick);
  }

  forget() {
    this.#set([]);
  }

  /** @param {Pick[]} picks */
  #set(picks) {
    this.#picks = picks;
    this.#draw();
    const [last, other] = [picks.at(-1), picks.at(-2)];
    box("picked").hidden = !last;
    if (!last) return;
    const list = (/** @type {Vector} */ vector) => rounded(vector, this.#extent).join(", ");
    write("object", String(last.object));
    write("object-name", last.name ?? "");
    write("kind", last.is_triangle ? "Triangle" : "Primitive");
    write("primitive", String(last.primitive));
    write("position", list(last.position));
    write("distance", other ? String(round(distance(last.position, other.position), this.#extent)) : "");
    write("offset", other ? `by ${list(subtract(last.position, other.position))}` : "click another point");
  }

  #draw() {
    const view = this.#view;
    if (!view) return;
    const points = this.#picks.map((pick) => pick.position);
    const depth = (/** @type {Vector} */ point) => locate(view, point).depth - reach(view) / 1000;
    const spot = (/** @type {Vector} */ point) => {
      const [x, y] = locate(view, point).place;
      return `${(stage.width + x * stage.height) / 2} ${((1 - y) * stage.height) / 2}`;
    };
    const dots = points.filter((point) => depth(point) > 0).map((point) => `M${spot(point)}h0`);
    element("dots", SVGPathElement).setAttribute("d", dots.join(""));
    // The ruler ends where it passes behind the eye.
    const [far, near] = points.sort((a, b) => depth(b) - depth(a));
    const end = far && near && depth(far) > 0 && mix(far, near, Math.min(depth(far) / (depth(far) - depth(near)), 1));
    element("ruler", SVGPathElement).setAttribute("d", end ? `M${spot(far)}L${spot(end)}` : "");
  }
}
