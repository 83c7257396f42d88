// How smoothly `octaray view` moves in Chromium at 1280 x 720, and how soon a move shows.
//
//     node browser/benchmark.js INPUT [FLAGS OF octaray view]

import { setTimeout as sleep } from "node:timers/promises";

import { finished, launchBrowser, startViewer } from "./harness.js";

const DRAG_SECONDS = 8;
const SINGLE_MOVES = 40;

/** @typedef {{ delays: number[], frames: { time: number, pixels: number }[] }} Log */

/** Runs in the page. A move has shown in the first animation frame that has its draft, or a later one. */
function instrument() {
  /** @type {Log} */
  const log = { delays: [], frames: [] };
  /** @type {{ time: number, serial: number }[]} */
  let moves = [];
  const send = fetch;
  Object.assign(window, { log });
  addEventListener(
    "pointerrawupdate",
    (event) =>
      event instanceof PointerEvent && event.buttons && moves.push({ time: event.timeStamp, serial: Infinity }),
    true,
  );
  window.fetch = (path, options) => {
    const { serial } = path === "draft" ? JSON.parse(String(options?.body)) : { serial: Infinity };
    moves.forEach((move) => (move.serial = Math.min(move.serial, serial)));
    return send(path, options);
  };
  const draft = /** @type {HTMLCanvasElement} */ (document.getElementById("draft"));
  let [shown, pixels] = [0, 0];
  const decode = createImageBitmap;
  window.createImageBitmap = async (/** @type {ImageBitmapSource} */ picture) => {
    const bitmap = await decode(picture);
    pixels = bitmap.width * bitmap.height;
    return bitmap;
  };
  const onFrame = () => {
    const [time, serial] = [performance.now(), Number(draft.dataset.serial)];
    if (serial === shown) return;
    shown = serial;
    log.frames.push({ time, pixels });
    log.delays.push(...moves.filter((move) => move.serial <= serial).map((move) => time - move.time));
    moves = moves.filter((move) => move.serial > serial);
  };
  new MutationObserver(() => requestAnimationFrame(onFrame)).observe(draft, { attributeFilter: ["data-serial"] });
}

/** @type {(values: number[], share: number) => number} */
const quantile = (values, share) => [...values].sort((a, b) => a - b)[Math.floor(share * (values.length - 1))];

/** @type {(delays: number[]) => string} */
const spread = (delays) => `${quantile(delays, 0.5).toFixed(0)} ms (95%: ${quantile(delays, 0.95).toFixed(0)})`;

const [viewer, browser] = [await startViewer(process.argv.slice(2)), await launchBrowser()];
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  await page.goto(viewer.url);
  await page.click("#name");
  await page.waitForSelector("#timing:has-text('1280 × 720')");
  await finished(page);
  console.log(`still picture: ${await page.textContent("#timing")}`);
  await page.evaluate(instrument);
  /** @returns {Promise<Log>} */
  const takeLog = () => page.evaluate("({ delays: log.delays.splice(0), frames: log.frames.splice(0) })");
  const moveTo = (/** @type {number} */ turn) =>
    page.mouse.move(800 + 300 * Math.sin(turn), 360 + 80 * Math.sin(2 * turn));

  // The pointer follows a figure of eight, with a move for each frame of the browser.
  await moveTo(0);
  await page.mouse.down();
  await moveTo(0.1);
  for (const start = performance.now(); performance.now() - start < 1000 * DRAG_SECONDS;) {
    await moveTo(0.11 + (2 * Math.PI * (performance.now() - start)) / (1000 * DRAG_SECONDS));
  }
  await sleep(100);
  const { frames, delays } = await takeLog();
  const rate = (1000 * (frames.length - 1)) / (frames[frames.length - 1].time - frames[0].time);
  const coarseness = Math.sqrt(
    (1280 * 720) /
      quantile(
        frames.map((frame) => frame.pixels),
        0.5,
      ),
  );
  console.log(`dragging: ${rate.toFixed(1)} frames a second, at 1/${coarseness.toFixed(1)} of the width`);
  console.log(`a move shows after ${spread(delays)}`);

  // These arrive at all stages of a refinement, which has to give way.
  for (let move = 0; move < SINGLE_MOVES; move += 1) {
    await sleep(170 + 8 * move);
    await moveTo(0.3 + move / 7);
  }
  await sleep(200);
  console.log(`a move that interrupts the refinement shows after ${spread((await takeLog()).delays)}`);
} finally {
  await browser.close();
  await viewer.stop();
}
