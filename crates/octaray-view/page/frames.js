// Asking for frames and drawing them: drafts while the view changes, and then its refinement.

import { element, notify } from "./dom.js";
import { RETRY_MS, Refusal, send } from "./server.js";

/** @import { View } from "./store.js" */
/**
 * @typedef {object} Caption
 * @property {number} top
 * @property {number} progress 0 for a draft, and 1 for the finished picture.
 * @property {number} seconds
 * @property {number} rays_per_second
 * @property {number} depth
 * @property {string[]} warnings
 * @property {string} command
 */
/** @typedef {{ view: View, caption: Caption, picture: Blob, size: [number, number] }} Frame */

/** A view has to stand still for this long before it is refined. */
const STILL_MS = 120;
/** Over a slow link, so many drafts can be on their way, and they start at least this far apart. */
const MOST_PENDING = 4;
const SPACING_MS = 33;

const draft = element("draft", HTMLCanvasElement);
const fine = element("fine", HTMLCanvasElement);

export class Frames {
  #tab = crypto.getRandomValues(new Uint32Array(1))[0];
  /** Numbers the views: the latest, the last one asked for, and the one on show. */
  #serial = 0;
  #asked = 0;
  #shown = 0;
  /** @type {View | undefined} */
  #view;
  #pending = 0;
  /** When a further draft may be asked for, although one is pending. */
  #due = 0;
  #spacing = SPACING_MS;
  #timer = 0;
  #onFrame;

  /** @param {(frame: Frame) => void} onFrame */
  constructor(onFrame) {
    this.#onFrame = onFrame;
  }

  /** @param {View} view */
  show(view) {
    this.#view = view;
    this.#serial += 1;
    document.body.dataset.state = "moving";
    this.#pump();
  }

  #pump() {
    clearTimeout(this.#timer);
    const wait = this.#pending > 0 ? this.#due - performance.now() : 0;
    if (!this.#view || this.#asked === this.#serial || this.#pending === MOST_PENDING) return;
    if (wait > 0) {
      this.#timer = window.setTimeout(() => this.#pump(), wait);
      return;
    }
    this.#asked = this.#serial;
    this.#due = performance.now() + this.#spacing;
    const [serial, view] = [this.#serial, this.#view];
    this.#draft(serial, view).catch((error) => {
      if (error instanceof Refusal) notify(error);
      else setTimeout(() => serial === this.#serial && this.show(view), RETRY_MS);
    });
  }

  /**
   * @param {number} serial
   * @param {View} view
   */
  async #draft(serial, view) {
    this.#pending += 1;
    // The server starts on the next one while this is decoded.
    const answer = await this.#fetch("draft", serial, view).finally(() => {
      this.#pending -= 1;
      this.#pump();
    });
    if (!answer) return;
    this.#spacing = Math.max(SPACING_MS, 2000 * answer.caption.seconds);
    const bitmap = await createImageBitmap(answer.picture);
    if (serial < this.#shown) return bitmap.close();
    this.#shown = serial;
    draft.dataset.serial = String(serial);
    /** @type {[number, number]} */
    const size = [bitmap.width, bitmap.height];
    draft.getContext("bitmaprenderer")?.transferFromImageBitmap(bitmap);
    fine.hidden = true;
    this.#onFrame({ ...answer, view, size });
    await new Promise((wake) => setTimeout(wake, STILL_MS));
    await this.#refine(serial, view);
  }

  /**
   * @param {number} serial
   * @param {View} view
   */
  async #refine(serial, view) {
    const step = () => (serial === this.#serial ? this.#fetch("refine", serial, view) : undefined);
    for (let next = step(); next;) {
      const answer = await next;
      if (!answer) return;
      const isLast = answer.caption.progress === 1;
      next = isLast ? undefined : step();
      const bitmap = await createImageBitmap(answer.picture, { colorSpaceConversion: "none" });
      if (serial === this.#serial) {
        if (fine.hidden || isLast) [fine.width, fine.height] = view.size;
        const context = fine.getContext("2d");
        if (fine.hidden && !isLast) context?.drawImage(draft, 0, 0, ...view.size);
        context?.drawImage(bitmap, 0, answer.caption.top);
        fine.hidden = false;
        document.body.dataset.state = isLast ? "finished" : "refining";
        this.#onFrame({ ...answer, view, size: view.size });
      }
      bitmap.close();
    }
  }

  /**
   * There is no answer for a view that a later one has overtaken.
   * @param {string} path
   * @param {number} serial
   * @param {View} view
   * @returns {Promise<{ caption: Caption, picture: Blob } | undefined>}
   */
  async #fetch(path, serial, view) {
    const bytes = new Uint8Array(await (await send(path, { tab: this.#tab, serial, view })).arrayBuffer());
    if (bytes.length === 0) return undefined;
    const end = bytes.indexOf("\n".charCodeAt(0));
    const caption = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
    return {
      caption,
      picture: new Blob([bytes.subarray(end + 1)], { type: caption.progress === 1 ? "image/png" : "image/jpeg" }),
    };
  }
}
