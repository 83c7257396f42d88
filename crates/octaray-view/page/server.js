// Talking to `octaray view`. Addresses are relative, so each has the token in it.

/** @import { Vector } from "./vector.js" */
/** @import { Settings } from "./store.js" */
/**
 * @typedef {object} Scene
 * @property {string} name
 * @property {number} triangles
 * @property {number} objects
 * @property {[Vector, Vector]} bounds
 * @property {number} max_pixels
 * @property {number} max_side
 * @property {Record<"integrator" | "kernel" | "isa", string[]>} choices
 * @property {Settings} settings
 */

export const RETRY_MS = 2000;

/** The server has answered, but with a reason in place of a result. */
export class Refusal extends Error {}

/**
 * @param {string} path
 * @param {unknown} [message]
 */
export async function send(path, message) {
  const response = await fetch(path, message === undefined ? {} : { method: "POST", body: JSON.stringify(message) });
  if (!response.ok) throw new Refusal(await response.text());
  return response;
}

/**
 * @template T
 * @param {string} path
 * @param {unknown} [message]
 * @returns {Promise<T>}
 */
export async function ask(path, message) {
  return (await send(path, message)).json();
}

/**
 * Reports whether the server is there, at once when that changes. A hidden page does not ask, because
 * a browser has only six connections for all its pages of one server.
 * @param {(isThere: boolean) => void} report
 */
export async function watch(report) {
  let waiting = new AbortController();
  document.addEventListener("visibilitychange", () => waiting.abort());
  for (;;) {
    if (document.hidden)
      await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    const isThere = await ask("scene").then(Boolean, () => false);
    report(isThere);
    waiting = new AbortController();
    if (!isThere) await new Promise((wake) => setTimeout(wake, RETRY_MS));
    else if (!document.hidden) await fetch("wait", { signal: waiting.signal }).catch(() => null);
  }
}
