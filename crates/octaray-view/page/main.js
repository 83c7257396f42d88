// Starts the page, and connects its parts.

import { box, notify } from "./dom.js";
import { Export } from "./export.js";
import { Flight } from "./flight.js";
import { Frames } from "./frames.js";
import { connectNavigation, firstState } from "./navigation.js";
import { connectPanel, showStatus } from "./panel.js";
import { Picks } from "./picks.js";
import { connectSection } from "./section.js";
import { ask, watch } from "./server.js";
import { Store, keptState } from "./store.js";

async function start() {
  /** @type {import("./server.js").Scene} */
  const scene = await ask("scene");
  const store = new Store(scene, keptState(scene) ?? (await firstState(scene)));
  const [flight, picks, exporter] = [new Flight(store), new Picks(store.extent), new Export(scene.name)];
  const frames = new Frames((frame) => {
    flight.depth = frame.caption.depth;
    picks.follow(frame.view);
    exporter.follow(frame);
    showStatus(frame);
    if (frame.caption.warnings.length > 0) notify(frame.caption.warnings.join(". "));
  });
  store.subscribe(() => {
    if (!box("notice").hidden) notify("");
    frames.show(store.view());
  });
  connectPanel(store);
  connectSection(store);
  connectNavigation(store, flight, picks);
  addEventListener("resize", () => store.change());
  addEventListener("hashchange", () => store.change(keptState(scene)));
  await watch((isThere) => {
    box("gone").hidden = isThere;
    if (isThere) frames.recover();
  });
}

start().catch(notify);
