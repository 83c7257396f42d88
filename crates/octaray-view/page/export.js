// Taking a view away: as its finished picture, or as the command that renders it.

import { box, element, notify, write } from "./dom.js";

/** @import { Frame } from "./frames.js" */

const command = element("command", HTMLTextAreaElement);

export class Export {
  /** @type {Frame | undefined} */
  #frame;
  #isSaving = false;
  #name;

  /** @param {string} input The name of the file on show. */
  constructor(input) {
    this.#name = `${input.replace(/\.gz$/i, "").replace(/\.\w+$/, "")}.png`;
    box("save").addEventListener("click", () => this.#save(true));
    box("copy").addEventListener("click", async () => {
      command.hidden = false;
      command.value = this.#frame?.caption.command ?? "";
      command.select();
      await navigator.clipboard.writeText(command.value).then(
        () => notify("The command is copied."),
        () => notify("The browser refuses the clipboard. Copy the selected command yourself."),
      );
    });
  }

  /** @param {Frame} frame */
  follow(frame) {
    this.#frame = frame;
    if (!command.hidden && command.value !== frame.caption.command) command.value = frame.caption.command;
    // A move takes back the wish to save.
    if (this.#isSaving) this.#save(frame.caption.progress > 0);
  }

  /** @param {boolean} isWanted */
  #save(isWanted) {
    const picture = this.#frame?.caption.progress === 1 ? this.#frame.picture : undefined;
    this.#isSaving = isWanted && !picture;
    write("save", this.#isSaving ? "Saving when done" : "Save picture");
    if (!picture) return;
    const link = Object.assign(document.createElement("a"), {
      href: URL.createObjectURL(picture),
      download: this.#name,
    });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
}
