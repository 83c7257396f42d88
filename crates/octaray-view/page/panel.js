// The panel's settings, and the line that tells how long a frame took.

import { project } from "./camera.js";
import { element, input, onNumber, select, showNumber, write } from "./dom.js";
import { AXES, axisName, normalize, rounded, subtract } from "./vector.js";

/** @import { Frame } from "./frames.js" */
/** @import { Store } from "./store.js" */

const LISTS = /** @type {const} */ (["integrator", "kernel", "isa"]);
const NUMBERS = /** @type {const} */ (["fov", "spp", "exposure"]);

/** @type {Record<string, string>} */
const LABELS = { ao: "ambient occlusion", heat: "heat map" };

/** Figures that change faster than this cannot be read. */
const STATUS_MS = 250;

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {Store} store */
export function connectPanel(store) {
  const { name, triangles, objects, bounds, choices } = store.scene;
  document.title = `${name} – Octaray`;
  write("name", name);
  write(
    "counts",
    [triangles > 0 && count(triangles, "triangle"), objects !== 1 && count(objects, "object")]
      .filter(Boolean)
      .join(", "),
  );
  write("size", rounded(subtract(bounds[1], bounds[0]), 100 * store.extent).join(" × "));

  for (const key of ["up", "from"]) select(key).append(...[...AXES.keys()].map((axis) => new Option(axis)));
  for (const key of LISTS) select(key).append(...choices[key].map((own) => new Option(LABELS[own] ?? own, own)));
  for (const key of [...LISTS, "mode"])
    select(key).addEventListener("change", () => store.change({ [key]: select(key).value }));
  for (const key of NUMBERS) onNumber(input(key), (value) => store.change({ [key]: value }));
  const projection = select("projection");
  projection.addEventListener("change", () => store.change(project(store.state, projection.value === "orthographic")));

  store.subscribe(() => {
    const { state } = store;
    for (const key of LISTS) select(key).value = state[key];
    for (const key of NUMBERS) showNumber(input(key), Number(state[key].toPrecision(key === "fov" ? 3 : 9)));
    select("mode").value = state.mode;
    select("up").value = axisName(state.up) ?? "other";
    select("from").value = axisName(rounded(normalize(subtract(state.eye, state.target)), 1)) ?? "other";
    projection.value = state.height === null ? "perspective" : "orthographic";
    input("fov").disabled = state.height !== null;
  });
}

let lastStatus = -Infinity;

/** @param {Frame} frame */
export function showStatus({ view, size, caption: { progress, seconds, rays_per_second } }) {
  if (progress === 0 && performance.now() < lastStatus + STATUS_MS) return;
  lastStatus = progress === 0 ? performance.now() : -Infinity;
  const stage =
    progress === 0 ? "draft" : progress < 1 ? `${Math.floor(100 * progress)}% of ${view.spp} spp` : `${view.spp} spp`;
  const time = seconds < 1 ? `${(1000 * seconds).toFixed(0)} ms` : `${seconds.toFixed(1)} s`;
  write("timing", [size.join(" × "), stage, time, `${(rays_per_second / 1e6).toFixed(1)} Mrays/s`].join(" · "));
  element("progress", HTMLProgressElement).value = progress;
}
