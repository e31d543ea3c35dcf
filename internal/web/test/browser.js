// Headless Chromium, from PATH or from CHROMIUM.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

/**
 * @param {string} variable of the environment, which may name the program
 * @param {...string} names
 */
export function findProgram(variable, ...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env[variable] ?? candidates.find((path) => existsSync(path));
  if (!found) throw new Error(`there is no ${names[0]} on PATH: install it, or name it in ${variable}`);
  return found;
}

export function launch() {
  const executablePath = findProgram('CHROMIUM', 'chromium', 'chromium-browser', 'google-chrome');
  const quiet = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync'];
  // Chromium's sandbox does not start as root.
  return chromium.launch({ executablePath, args: quiet, chromiumSandbox: process.getuid?.() !== 0 });
}

/**
 * Waits until no part of the screen is loading.
 * @param {import('playwright-core').Page} page
 */
export async function settled(page) {
  const busy = page.locator('[data-state=loading], [data-state=filling], [aria-busy=true]');
  await page.locator('main').waitFor();
  do {
    await busy.first().waitFor({ state: 'detached' });
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  } while (await busy.count());
}

/**
 * Drags across the histogram, between two times.
 * @param {import('playwright-core').Page} page
 * @param {Histogram} histogram that it shows
 * @param {number} since
 * @param {number} until
 */
export async function drag(page, { edges }, since, until) {
  const box = await page.locator('.histogram .u-over').boundingBox();
  if (!box) throw new Error('the histogram is not drawn');
  const [start, span] = [edges[0], edges[edges.length - 1] - edges[0]];
  const [from, to] = [since, until].map((time) => box.x + (box.width * (time - start)) / span);
  await page.mouse.move(from, box.y + 20);
  await page.mouse.down();
  await page.mouse.move(to, box.y + 30, { steps: 3 });
  await page.mouse.up();
}

/**
 * Opens an address, and gives the histogram that it shows.
 * @param {import('playwright-core').Page} page
 * @param {string} url
 * @returns {Promise<Histogram>}
 */
export async function openHistogram(page, url) {
  const [response] = await Promise.all([page.waitForResponse(/page\/histogram/), page.goto(url)]);
  await settled(page);
  return response.json();
}

/**
 * The start of the bar with the most errors.
 * @param {Histogram} histogram
 */
export const spikeOf = ({ edges, levels }) => edges[levels.error.indexOf(Math.max(...levels.error))];
