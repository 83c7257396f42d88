// Starts `octaray view` and a headless Chromium. OCTARAY and CHROMIUM name other programs than the usual ones.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

export const OCTARAY = process.env.OCTARAY?.includes("/") ? resolve(process.env.OCTARAY) : "octaray";

export function launchBrowser() {
  const found = execFileSync("sh", ["-c", 'command -v "${CHROMIUM:-chromium}"'], { encoding: "utf8" });
  return chromium.launch({ executablePath: found.trim() });
}

/**
 * @param {string[]} args
 * @param {string} [cwd]
 */
export async function startViewer(args, cwd) {
  const child = spawn(OCTARAY, ["view", ...args, "--no-open", "--quiet"], {
    cwd,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(child, "exit");
  for await (const url of createInterface(child.stdout)) {
    return { url, pid: child.pid, stop: () => (child.kill(), ended) };
  }
  throw new Error("octaray view printed no address");
}

/** @param {import("playwright-core").Page} page */
export async function finished(page) {
  await page.waitForSelector("body[data-state=finished]", { state: "attached", timeout: 120_000 });
}
