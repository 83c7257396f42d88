// The page in headless Chromium, on a cube from 0 to 1.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { PNG } from "pngjs";

import { OCTARAY, finished, launchBrowser, startViewer } from "./harness.js";

const NODE = "<img src=x onerror=alert(1)>";
const FILE = "<b>it's $(a) cube.gltf";
/** The open panel leaves 900 pixels to the picture. */
const PANEL = 273;
const SIZE = { width: PANEL + 900, height: 600 };
/** The front face fills the middle 300 pixels. */
const HEAD_ON = ["--eye=0.5,0.5,4", "--target=0.5,0.5,0.5", "--view-height=2"];

const folder = mkdtempSync(join(tmpdir(), "octaray-"));
const browser = await launchBrowser();
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

// Triangles 2 and 3 are the face at z = 1.
const positions = [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0, 1, 1, 1, 1, 0, 1, 1];
const indices = [..."021032456467015054362376047073126165"].map(Number);
const buffer = Buffer.concat([Buffer.from(new Float32Array(positions).buffer), Buffer.from(indices)]);
const gltf = {
  asset: { version: "2.0" },
  scenes: [{ nodes: [0] }],
  nodes: [{ mesh: 0, name: NODE }],
  meshes: [{ primitives: [{ attributes: { POSITION: 0 }, indices: 1 }] }],
  accessors: [
    { bufferView: 0, componentType: 5126, count: 8, type: "VEC3" },
    { bufferView: 0, byteOffset: 96, componentType: 5121, count: 36, type: "SCALAR" },
  ],
  bufferViews: [{ buffer: 0, byteLength: buffer.length }],
  buffers: [{ byteLength: buffer.length, uri: `data:application/octet-stream;base64,${buffer.toString("base64")}` }],
};
writeFileSync(join(folder, FILE), JSON.stringify(gltf));

/** A page whose picture is finished. It must throw nothing, and ask no other server. */
async function open(t, flags = [], options = {}) {
  const viewer = await startViewer([FILE, "--spp=2", ...flags], folder);
  const context = await browser.newContext({
    viewport: SIZE,
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  const [page, faults] = [await context.newPage(), []];
  page.on("pageerror", (error) => faults.push(error));
  page.on("request", (request) => request.url().startsWith(viewer.url) || faults.push(request.url()));
  t.after(async () => {
    await context.close();
    await viewer.stop();
    assert.deepEqual(faults, []);
  });
  await page.goto(viewer.url);
  await finished(page);
  return { page, viewer };
}

/** Does something that changes the view, and waits for its picture. */
async function change(page, action) {
  const serial = await page.getAttribute("#draft", "data-serial");
  await action();
  await page.waitForSelector(`#draft:not([data-serial="${serial}"])`, { state: "attached" });
  await finished(page);
}

async function drag(page, [x, y], button = "left") {
  await page.mouse.move(600, 300);
  await page.mouse.down({ button });
  await page.mouse.move(600 + x, 300 + y, { steps: 6 });
  await page.mouse.up({ button });
}

async function command(page) {
  await page.click("#copy");
  await page.waitForSelector("#notice:has-text('copied')");
  return page.evaluate(() => navigator.clipboard.readText());
}

/** The numbers of a flag in the page's command. */
const flag = async (page, name) => (await command(page)).match(`--${name}=(\\S+)`)[1].split(",").map(Number);
const numbers = async (page, id) => (await page.textContent(id)).split(",").map(Number);

function assertNear(found, expected, tolerance = 0.01) {
  assert.ok(
    expected.every((value, i) => Math.abs(found[i] - value) <= tolerance),
    `${found} is not ${expected}`,
  );
}

test("after a drag, another kernel and a reload, the command gives the page's picture", async (t) => {
  const { page } = await open(t);
  const first = await command(page);
  await change(page, () => drag(page, [90, 40]));
  await change(page, () => page.selectOption("#kernel", "scalar"));
  await change(page, () => page.selectOption("#section", "+Y"));
  const moved = await command(page);
  assert.notEqual(moved.match(/--eye\S+/)[0], first.match(/--eye\S+/)[0]);
  assert.match(moved, /--section=y=0.5 .*--kernel=scalar/);
  assert.match(await page.textContent("#timing"), /^900 × 600 · 2 spp · [\d.]+ m?s · [\d.]+ Mrays\/s$/);

  await page.reload();
  await finished(page);
  assert.equal(await page.inputValue("#kernel"), "scalar");
  assert.equal(await command(page), moved);

  execFileSync("sh", ["-c", `octaray() { command "$0" "$@"; }; ${moved} --quiet`, OCTARAY], { cwd: folder });
  const pixels = (bytes) => PNG.sync.read(bytes).data;
  const rendered = pixels(readFileSync(join(folder, "view.png")));
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  assert.ok(rendered.equals(pixels(readFileSync(await download.path()))), "the saved picture differs");
  await page.evaluate(() => document.querySelectorAll("footer, #compass").forEach((own) => own.remove()));
  assert.ok(rendered.equals(pixels(await page.locator("#stage").screenshot())), "the picture on show differs");
});

test("clicks pick and measure, a double click pivots, and names stay text", async (t) => {
  const { page } = await open(t, HEAD_ON);
  await page.mouse.click(PANEL + 540, 360);
  await page.waitForSelector("#picked");
  assert.deepEqual([await page.textContent("#object"), await page.textContent("#primitive")], ["0", "2"]);
  assertNear(await numbers(page, "#position"), [0.8, 0.3, 1]);
  await page.mouse.click(PANEL + 420, 270);
  await page.waitForSelector("#primitive:text-is('3')");
  assertNear(await numbers(page, "#distance"), [0.5]);

  assert.deepEqual([await page.textContent("#name"), await page.textContent("#object-name")], [FILE, NODE]);
  assert.equal(await page.locator("img, b").count(), 0);

  await change(page, () => page.mouse.dblclick(PANEL + 510, 210));
  assertNear(await flag(page, "target"), [0.7, 0.8, 1]);
  assertNear(await numbers(page, "#distance"), [0.5]);
});

test("the mouse pans and zooms at the pointer, and keys fly", async (t) => {
  const { page } = await open(t, HEAD_ON);
  await change(page, () => drag(page, [60, -30], "right"));
  assertNear(await flag(page, "target"), [0.3, 0.4, 0.5]);
  await page.mouse.move(PANEL + 600, 300);
  await change(page, () => page.mouse.wheel(0, -200));
  const [[height], [x]] = [await flag(page, "view-height"), await flag(page, "target")];
  assert.ok(height < 1.8);
  assertNear([x + height / 4], [0.8]);

  await change(page, () => page.selectOption("#projection", "perspective"));
  const eye = await flag(page, "eye");
  await change(page, () => page.keyboard.press("w", { delay: 100 }));
  const flown = await flag(page, "eye");
  assertNear(flown, eye.slice(0, 2));
  assert.ok(flown[2] < eye[2] - 0.005);
});

test("the wheel closes in on the surface, and does not pass it", async (t) => {
  const { page } = await open(t, HEAD_ON.slice(0, 2));
  await page.mouse.move(PANEL + 450, 300);
  await change(page, () => page.mouse.wheel(0, -10));
  await page.waitForFunction(() => JSON.parse(decodeURIComponent(location.hash.slice(1))).target[2] > 0.99);
  await change(page, async () => {
    for (let notch = 0; notch < 8; notch += 1) await page.mouse.wheel(0, -600);
  });
  assertNear(await flag(page, "eye"), [0.5, 0.5, 1.02], 0.019);
});

test("a lost request is made again, and Save waits for the present view", async (t) => {
  const { page } = await open(t);
  await page.route("**/draft", (route) => route.abort(), { times: 1 });
  await page.fill("#exposure", "-100");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  assert.deepEqual([...PNG.sync.read(readFileSync(await download.path())).data.subarray(0, 3)], [0, 0, 0]);
});

test("it steps inside, frames all, and stands the scene on another axis", async (t) => {
  const { page } = await open(t);
  const start = await command(page);
  await change(page, () => page.click("#inside"));
  const eye = await flag(page, "eye");
  assertNear(eye, [0.5, 0.5, 0.5], 0.45);
  await change(page, () => drag(page, [90, 0]));
  assertNear(await flag(page, "eye"), eye, 1e-5);

  await change(page, () => page.keyboard.press("f"));
  assertNear(await flag(page, "target"), [0.5, 0.5, 0.5]);
  assert.ok((await flag(page, "eye")).some((value) => Math.abs(value - 0.5) > 0.5));
  await change(page, () => page.selectOption("#up", "−Z"));
  assert.match(await command(page), /--up=-z/);
  await change(page, () => page.selectOption("#from", "+X"));
  assertNear((await flag(page, "eye")).slice(1), [0.5, 0.5], 0);
  await change(page, () => page.click("#reset"));
  await page.waitForFunction(() => document.getElementById("up").value === "+Y");
  assert.equal(await command(page), start);
});

test("on a phone it fits, and fingers turn, pinch and pick", async (t) => {
  const phone = { viewport: { width: 320, height: 480 }, deviceScaleFactor: 2, hasTouch: true, isMobile: true };
  const { page } = await open(t, HEAD_ON, phone);
  const session = await page.context().newCDPSession(page);
  const touch = async (...steps) => {
    for (const [index, points] of [...steps, []].entries()) {
      const type = index === 0 ? "touchStart" : points.length > 0 ? "touchMove" : "touchEnd";
      await session.send("Input.dispatchTouchEvent", { type, touchPoints: points.map((x, id) => ({ x, y: 240, id })) });
    }
  };
  await touch([220]);
  await page.waitForSelector("#picked");
  assertNear(await numbers(page, "#position"), [0.75, 0.5, 1]);
  await change(page, () => touch([120, 200], [100, 220], [80, 240]));
  await change(page, () => touch([160], [180], [200]));
  assert.match(await page.textContent("#timing"), /^640 × 960/);
  await change(page, () => page.tap("#name"));
  assertNear(await flag(page, "view-height"), [1], 0.02);
  assert.ok((await flag(page, "eye"))[0] < 0);
  for (const id of ["#panel", "#picked", "#status"]) {
    const { x, y, width, height } = await page.locator(id).boundingBox();
    assert.ok(x >= 0 && y >= 0 && x + width <= 320 && y + height <= 480, id);
  }
});

test("another site is refused, even with the token", async (t) => {
  const { viewer } = await open(t);
  const site = createServer((_, response) => response.end("elsewhere"));
  await new Promise((ready) => site.listen(0, "127.0.0.1", ready));
  const page = await browser.newPage();
  t.after(() => page.close().then(() => site.close()));
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  const post = (url) => fetch(url, { method: "POST", mode: "no-cors", body: "[8, 8]" }).catch(() => null);
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  const status = new Promise((seen) =>
    session.on("Network.responseReceivedExtraInfo", (own) => own.statusCode !== 200 && seen(own.statusCode)),
  );
  await page.evaluate(post, `${viewer.url}start`);
  assert.equal(await Promise.race([status, page.waitForTimeout(10_000).catch(() => null)]), 403);
  assert.equal((await page.goto(new URL("/", viewer.url).href)).status(), 403);
});

test("an address that was cut short opens the first view, and the page says when the server is gone", async (t) => {
  const { page, viewer } = await open(t);
  const first = await command(page);
  await change(page, () => drag(page, [90, 40]));
  const address = page.url().slice(0, -20);
  await page.goto(viewer.url);
  await page.goto(address);
  await page.reload();
  await finished(page);
  assert.equal(await command(page), first);
  assert.ok(await page.isHidden("#gone"));
  await viewer.stop();
  await page.waitForSelector("#gone");
});
