// Starts the page, and connects its parts.

import { showCompass } from "./compass.js";
import { box, notify, onResize, openPanel } from "./dom.js";
import { Export } from "./export.js";
import { Flight } from "./flight.js";
import { Frames } from "./frames.js";
import { connectNavigation, firstPose } from "./navigation.js";
import { connectPanel, showStatus } from "./panel.js";
import { Picks } from "./picks.js";
import { connectSection } from "./section.js";
import { ask, watch } from "./server.js";
import { Store, keptState } from "./store.js";

async function start() {
  /** @type {import("./server.js").Scene} */
  const scene = await ask("scene");
  openPanel(innerWidth >= 800 && innerHeight >= 500);
  const store = new Store(scene, keptState(scene) ?? { ...(await firstPose(scene)), ...scene.settings });
  const [flight, picks, exporter] = [new Flight(store), new Picks(store.extent), new Export(scene.name)];
  let view = store.view();
  const frames = new Frames((frame) => {
    flight.depth = frame.caption.depth;
    picks.follow(frame.view);
    if (frame.view === view) exporter.follow(frame);
    showCompass(frame.view);
    showStatus(frame);
    if (frame.caption.warnings.length > 0) notify(frame.caption.warnings.join(". "));
  });
  frames.show(view);
  store.subscribe(() => {
    const next = store.view();
    if (JSON.stringify(next) === JSON.stringify(view)) return;
    view = next;
    if (!box("notice").hidden) notify("");
    exporter.forget();
    frames.show(view);
  });
  connectPanel(store);
  connectSection(store);
  connectNavigation(store, flight, picks);
  onResize(() => store.change());
  addEventListener("hashchange", () => store.change(keptState(scene)));
  await watch((isThere) => (box("gone").hidden = isThere));
}

start().catch(notify);
