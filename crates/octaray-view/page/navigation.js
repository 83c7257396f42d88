// What gestures, keys and the camera's buttons do to the view.

import { axes, frame, halfHeight, locate, lookFrom, offset, reach, shift, stand, turn, zoom } from "./camera.js";
import { box, notify, select, stage } from "./dom.js";
import { isForScene } from "./flight.js";
import { followPointers } from "./pointers.js";
import { ask } from "./server.js";
import { pictureSize } from "./store.js";
import { AXES, add, normalize, scale, subtract } from "./vector.js";

/** @import { Place, Pose } from "./camera.js" */
/** @import { Flight } from "./flight.js" */
/** @import { Picks } from "./picks.js" */
/** @import { Scene } from "./server.js" */
/** @import { State, Store } from "./store.js" */
/** @import { Vector } from "./vector.js" */

/** The radians of orbit for a drag of half the window's height. */
const ORBIT = 1.8;
/** After so long, a zoom asks anew what it is heading for. */
const AIM_MS = 400;

/**
 * The view that `octaray render` takes with the same flags.
 * @param {Scene} scene
 * @returns {Promise<Pose & { mode: string }>}
 */
export async function firstPose(scene) {
  /** @type {Pose} */
  const pose = await ask("start", pictureSize(scene));
  const isInside = Math.min(...subtract(pose.eye, scene.bounds[0]), ...subtract(scene.bounds[1], pose.eye)) > 0;
  return { ...pose, mode: isInside ? "look" : "orbit" };
}

/**
 * @param {Store} store
 * @param {Flight} flight
 * @param {Picks} picks
 */
export function connectNavigation(store, flight, picks) {
  // A zoom closes in on the target's depth. So that is moved to the surface under the pointer.
  let aimed = -Infinity;
  /** @param {Place} at */
  async function aim(at) {
    if (performance.now() < aimed + AIM_MS) return;
    aimed = performance.now();
    const pick = await picks.at(at);
    const { state } = store;
    const depth = pick ? locate(state, pick.position).depth : 0;
    if (depth > store.extent * 1e-6) store.change({ target: add(state.eye, axes(state).forward, depth) });
  }

  followPointers(box("stage"), {
    turn([x, y]) {
      const { state } = store;
      // Looking around keeps the scene under the pointer.
      const rate = state.mode === "orbit" ? ORBIT : -Math.min(halfHeight(state) / reach(state), 1);
      store.change(turn(state, [x * rate, y * rate], state.mode === "orbit"));
    },
    pan: (by) => store.change(shift(store.state, scale(offset(store.state, by), -1))),
    zoom(at, factor) {
      const { state, extent } = store;
      if (state.mode === "look" && state.height === null) {
        const way = normalize(add(subtract(state.target, state.eye), offset(state, at)));
        return store.change(shift(state, scale(way, (-Math.log(factor) * flight.stride()) / 2)));
      }
      if (state.height === null) aim(at).catch(() => null);
      store.change(zoom(state, at, factor, extent));
    },
    click: (at) => picks.click(at).catch(notify),
    doubleClick(at) {
      picks.takeBack();
      picks.at(at).then((pick) => pick && flight.glideTo(pick.position), notify);
    },
  });

  /** @type {(pose: Promise<Partial<State>>, more?: Partial<State>) => Promise<void>} */
  const goTo = (pose, more) => pose.then((own) => store.change({ ...own, ...more }), notify);
  /** @type {(pose: Pose) => void} */
  const showAll = (pose) =>
    store.change({ ...frame(pose, store.scene.bounds, stage.width / stage.height), mode: "orbit" });
  /** @type {[button: string, key: string, action: () => void][]} */
  const actions = [
    ["frame", "f", () => showAll(store.state)],
    ["inside", "i", () => goTo(ask("inside", store.state.up), { mode: "look", section: null })],
    [
      "reset",
      "home",
      () => {
        store.change(store.scene.settings);
        goTo(firstPose(store.scene));
      },
    ],
    ["forget", "escape", () => picks.forget()],
  ];
  for (const [button, key, action] of actions) {
    box(button).addEventListener("click", action);
    addEventListener("keydown", (event) => {
      if (event.key.toLowerCase() !== key || !isForScene(event)) return;
      event.preventDefault();
      action();
    });
  }
  /** @type {(id: string, action: (axis: Vector) => void) => void} */
  const onAxis = (id, action) =>
    select(id).addEventListener("change", () => action(AXES.get(select(id).value) ?? store.state.up));
  onAxis("up", (axis) => showAll(stand(store.state, axis)));
  onAxis("from", (axis) => store.change(lookFrom(store.state, axis)));
}
