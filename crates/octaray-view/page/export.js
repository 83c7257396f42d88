// Taking a view away: as its finished picture, or as the command that renders it.

import { box, element, notify, write } from "./dom.js";

/** @import { Frame } from "./frames.js" */

const command = element("command", HTMLTextAreaElement);

export class Export {
  /**
   * The latest frame of the present view.
   * @type {Frame | undefined}
   */
  #frame;
  /** What the user has asked for, and has to wait for a frame. */
  #isSaving = false;
  #isCopying = false;
  #name;

  /** @param {string} input The name of the file on show. */
  constructor(input) {
    this.#name = `${input.replace(/\.gz$/i, "").replace(/\.\w+$/, "")}.png`;
    box("save").addEventListener("click", () => {
      this.#isSaving = true;
      this.follow(this.#frame);
    });
    box("copy").addEventListener("click", () => {
      this.#isCopying = true;
      this.follow(this.#frame);
    });
  }

  /** For a change of view, which also takes back the wish to save. */
  forget() {
    [this.#isSaving, command.hidden] = [false, true];
    this.follow(undefined);
  }

  /** @param {Frame | undefined} frame */
  follow(frame) {
    this.#frame = frame;
    if (frame && this.#isCopying) this.#copy(frame.caption.command);
    if (frame?.caption.progress === 1 && this.#isSaving) this.#save(frame.picture);
    write("save", this.#isSaving ? "Saving when done" : "Save picture");
  }

  /** @param {string} text */
  #copy(text) {
    [this.#isCopying, command.hidden, command.value] = [false, false, text];
    command.select();
    navigator.clipboard.writeText(text).then(
      () => notify("The command is copied."),
      () => notify("The browser refuses the clipboard. Copy the selected command yourself."),
    );
  }

  /** @param {Blob} picture */
  #save(picture) {
    this.#isSaving = false;
    const link = Object.assign(document.createElement("a"), {
      href: URL.createObjectURL(picture),
      download: this.#name,
    });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
}
