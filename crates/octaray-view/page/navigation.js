// What gestures, keys and the camera's buttons do to the view.

import { frame, halfHeight, offset, reach, shift, turn, zoom } from "./camera.js";
import { box, notify, select } from "./dom.js";
import { isForScene } from "./flight.js";
import { followPointers } from "./pointers.js";
import { ask } from "./server.js";
import { pictureSize } from "./store.js";
import { AXES, add, clamp, normalize, scale, subtract } from "./vector.js";

/** @import { Pose } from "./camera.js" */
/** @import { Flight } from "./flight.js" */
/** @import { Picks } from "./picks.js" */
/** @import { Scene } from "./server.js" */
/** @import { State, Store } from "./store.js" */

/** The radians of orbit for a drag of half the window's height. */
const ORBIT = 1.8;
/** The least and the greatest height of a view, in sizes of the scene. */
const CLOSEST = 1e-6;
const FARTHEST = 1e3;

/**
 * The view that `octaray render` takes with the same flags.
 * @param {Scene} scene
 * @returns {Promise<State>}
 */
export async function firstState(scene) {
  /** @type {Pose} */
  const pose = await ask("start", pictureSize(scene));
  const isInside = Math.min(...subtract(pose.eye, scene.bounds[0]), ...subtract(scene.bounds[1], pose.eye)) > 0;
  return { ...pose, ...scene.settings, mode: isInside ? "look" : "orbit" };
}

/**
 * @param {Store} store
 * @param {Flight} flight
 * @param {Picks} picks
 */
export function connectNavigation(store, flight, picks) {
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
      const share = (2 * halfHeight(state)) / extent;
      store.change(zoom(state, at, clamp(factor, Math.min(CLOSEST / share, 1), Math.max(FARTHEST / share, 1))));
    },
    click: (at) => picks.click(at).catch(notify),
    doubleClick(at) {
      picks.takeBack();
      picks.at(at).then((pick) => pick && flight.glideTo(pick.position), notify);
    },
  });

  /** @type {(pose: Promise<Partial<State>>, more?: Partial<State>) => Promise<void>} */
  const goTo = (pose, more) => pose.then((own) => store.change({ ...own, ...more }), notify);
  /** @type {[button: string, key: string, action: () => void][]} */
  const actions = [
    [
      "frame",
      "f",
      () => store.change({ ...frame(store.state, store.scene.bounds, innerWidth / innerHeight), mode: "orbit" }),
    ],
    ["inside", "i", () => goTo(ask("inside", store.state.up), { mode: "look", section: null })],
    ["reset", "home", () => goTo(firstState(store.scene))],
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
  const up = select("up");
  up.addEventListener("change", () =>
    goTo(ask("frame", [pictureSize(store.scene), AXES.get(up.value)]), { mode: "orbit" }),
  );
}
