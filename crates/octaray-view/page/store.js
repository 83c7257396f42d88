// The page's state. It is kept in the address, so it survives a reload and can be bookmarked.

import { halfHeight, reach } from "./camera.js";
import { stage } from "./dom.js";
import { distance, round, rounded } from "./vector.js";

/** @import { Pose } from "./camera.js" */
/** @import { Scene } from "./server.js" */
/** @import { Vector } from "./vector.js" */
/** @typedef {{ point: Vector, normal: Vector }} Plane */
/**
 * @typedef {object} Settings
 * @property {Plane | null} section
 * @property {number} spp
 * @property {number} exposure
 * @property {string} integrator
 * @property {string} kernel
 * @property {string} isa
 */
/** @typedef {Pose & Settings & { mode: string }} State */
/** @typedef {Pose & Settings & { size: [number, number] }} View */

/** Browsers limit how often the address may change. */
const KEEP_MS = 100;

export class Store {
  /** @type {(() => void)[]} */
  #listeners = [];
  #timer = 0;

  /**
   * @param {Scene} scene
   * @param {State} state
   */
  constructor(scene, state) {
    this.scene = scene;
    /** The length of the scene's diagonal. */
    this.extent = distance(...scene.bounds);
    this.state = state;
  }

  /** @param {() => void} listener Called now, and after every change. */
  subscribe(listener) {
    this.#listeners.push(listener);
    listener();
  }

  /** @param {Partial<State>} changes */
  change(changes = {}) {
    this.state = { ...this.state, ...changes };
    this.#listeners.forEach((listener) => listener());
    clearTimeout(this.#timer);
    const keep = () => history.replaceState(null, "", `#${encodeURIComponent(JSON.stringify(this.state))}`);
    this.#timer = window.setTimeout(keep, KEEP_MS);
  }

  /**
   * What the server is asked for. Its numbers are short, as they go into the command.
   * @returns {View}
   */
  view() {
    const { eye, target, up, fov, height, section, spp, exposure, integrator, kernel, isa } = this.state;
    const detail = Math.min(reach(this.state), 10 * halfHeight(this.state));
    const pose = { eye: rounded(eye, detail), target: rounded(target, detail), up, fov: round(fov, fov) };
    const settings = { section, spp, exposure, integrator, kernel, isa };
    return { ...pose, height: height && round(height, height), ...settings, size: pictureSize(this.scene) };
  }
}

/**
 * The stage in the screen's own pixels, or as many as the server allows.
 * @param {Scene} scene
 * @returns {[number, number]}
 */
export function pictureSize({ max_pixels, max_side }) {
  const [width, height] = [Math.max(stage.width, 1), Math.max(stage.height, 1)];
  const scale = Math.min(
    devicePixelRatio,
    Math.sqrt(max_pixels / (width * height)),
    max_side / Math.max(width, height),
  );
  return [Math.max(Math.floor(width * scale), 1), Math.max(Math.floor(height * scale), 1)];
}

/**
 * The state in the address, unless that has none or has been cut short.
 * @param {Scene} scene
 * @returns {State | undefined}
 */
export function keptState({ choices }) {
  try {
    const state = JSON.parse(decodeURIComponent(location.hash.slice(1)));
    const plane = state.section ? [state.section.point, state.section.normal] : [];
    const vectors = [state.eye, state.target, state.up, ...plane];
    const numbers = [...vectors.flat(), state.fov, state.height ?? 0, state.spp, state.exposure];
    const areKnown = Object.entries(choices).every(([key, names]) => names.includes(state[key]));
    return areKnown && vectors.every((own) => own.length === 3) && numbers.every(Number.isFinite) ? state : undefined;
  } catch {
    return undefined;
  }
}
