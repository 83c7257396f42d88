// Moves that go on by themselves: flying while keys are held, and turning to a new pivot.

import { axes, shift, zoom } from "./camera.js";
import { add, clamp, mix, scale } from "./vector.js";

/** @import { Store } from "./store.js" */
/** @import { Vector } from "./vector.js" */

/**
 * Rightwards, upwards and forwards, by the key's place on the keyboard.
 * @type {Map<string, Vector>}
 */
const KEYS = new Map([
  ["KeyW", [0, 0, 1]],
  ["KeyS", [0, 0, -1]],
  ["KeyA", [-1, 0, 0]],
  ["KeyD", [1, 0, 0]],
  ["KeyQ", [0, -1, 0]],
  ["KeyE", [0, 1, 0]],
  ["ArrowUp", [0, 0, 1]],
  ["ArrowDown", [0, 0, -1]],
  ["ArrowLeft", [-1, 0, 0]],
  ["ArrowRight", [1, 0, 0]],
]);

/** The seconds in which a flight crosses the view, and how much sooner with Shift. */
const CROSSING = 3;
const BOOST = 4;
const GLIDE_MS = 200;

/**
 * Whether a key is for the scene. Letters still are while a list or a button has the focus.
 * @param {KeyboardEvent} event
 */
export function isForScene({ target, code, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey) return false;
  const controls = code.startsWith("Key") || code === "Escape" ? "[type=number]" : "input, select";
  return !(target instanceof Element && target.matches(controls));
}

export class Flight {
  /** How far the latest frame saw. */
  depth = 0;
  /** @type {Map<string, Vector>} */
  #held = new Map();
  #isBoosted = false;
  #animation = 0;
  #store;

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
    addEventListener("keydown", (event) => {
      const way = KEYS.get(event.code);
      this.#isBoosted = event.shiftKey;
      // macOS sends no release for a key that was held with Command.
      if (event.metaKey) this.#held.clear();
      if (!way || !isForScene(event)) return;
      event.preventDefault();
      const starts = this.#held.size === 0;
      this.#held.set(event.code, way);
      if (starts) this.#fly();
    });
    addEventListener("keyup", (event) => {
      this.#isBoosted = event.shiftKey;
      this.#held.delete(event.code);
    });
    addEventListener("blur", () => this.#held.clear());
  }

  /** A length that suits what is in view. Close to a wall, it is still enough to get through. */
  stride() {
    return clamp(this.depth, this.#store.extent / 50, 4 * this.#store.extent);
  }

  /** @param {Vector} pivot */
  glideTo(pivot) {
    const from = this.#store.state;
    this.#animate((ms) => {
      const target = mix(from.target, pivot, Math.sin((Math.min(ms / GLIDE_MS, 1) * Math.PI) / 2));
      this.#store.change({ target, mode: "orbit" });
      return ms < GLIDE_MS;
    });
  }

  /** The speed stays that of the start, or a wall could never be reached. */
  #fly() {
    const speed = this.stride() / CROSSING;
    let last = -16;
    this.#animate((ms) => {
      if (this.#held.size === 0) return false;
      const seconds = (clamp(ms - last, 0, 100) / 1000) * (this.#isBoosted ? BOOST : 1);
      last = ms;
      const [x, y, z] = [...this.#held.values()].reduce((sum, way) => add(sum, way));
      const { state } = this.#store;
      const { right, forward } = axes(state);
      const across = add(scale(right, x), state.up, y);
      // Going ahead would change nothing in an orthographic view.
      this.#store.change(
        state.height === null
          ? shift(state, scale(add(across, forward, z), speed * seconds))
          : zoom(
              shift(state, scale(across, (state.height * seconds) / 2)),
              [0, 0],
              Math.exp(-z * seconds),
              this.#store.extent,
            ),
      );
      return true;
    });
  }

  /** @param {(ms: number) => boolean} step Called now, and for each frame until it returns false. */
  #animate(step) {
    cancelAnimationFrame(this.#animation);
    const start = performance.now();
    const next = () => {
      if (step(performance.now() - start)) this.#animation = requestAnimationFrame(next);
    };
    next();
  }
}
