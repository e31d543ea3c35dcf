// What the browser tests share.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, test } from 'node:test';
import { launch, settled } from './browser.js';
import { Gateway } from './gateway.js';

/** @typedef {import('playwright-core').Page} Page */

/** How long a test waits for anything, in milliseconds. */
const patience = Number(process.env.PAGE_TIMEOUT ?? 60_000);

/**
 * Starts a gateway and a browser for a file's tests, and gives a way to declare one. Each gets a
 * new tab, and fails on any error in its console, which is where a breach of the policy shows.
 * @param {string} configuration
 * @param {(gateway: Gateway) => void | Promise<void>} fill
 */
export function suite(configuration, fill, command = 'serve') {
  const gateway = new Gateway(configuration);
  /** @type {import('playwright-core').Browser} */
  let browser;
  before(async () => {
    await fill(gateway);
    await gateway.start(command);
    browser = await launch();
  });
  after(async () => {
    await browser?.close();
    await gateway.remove();
  });

  /**
   * @param {string} name
   * @param {(page: Page, open: (address: string) => Promise<void>) => Promise<void>} body
   * @param {import('playwright-core').BrowserContextOptions & {expected?: RegExp}} options
   */
  const browse = (name, body, { expected, ...options } = {}) =>
    test(name, async () => {
      const page = await browser.newPage({ viewport: { width: 1360, height: 850 }, timezoneId: 'Asia/Kolkata', ...options });
      page.setDefaultTimeout(patience);
      /** @type {string[]} */
      const complaints = [];
      page.on('pageerror', (error) => complaints.push(String(error.stack)));
      page.on('console', (message) => {
        if (message.type() === 'error' && !expected?.test(message.text()))
          complaints.push(`${message.text()} at ${message.location().url}`);
      });
      page.on('request', (request) => request.url().includes(gateway.url) || complaints.push(`it asked for ${request.url()}`));
      try {
        await body(page, async (address) => {
          await page.goto(`${gateway.url}/${address}`);
          await settled(page);
        });
      } finally {
        await page.close();
        assert.deepEqual(complaints, []);
      }
    });
  return { gateway, browse };
}

/**
 * The text of each element that a selector finds, once the screen has settled.
 * @param {Page} page
 * @param {string} selector
 */
export async function texts(page, selector) {
  await settled(page);
  return page.locator(selector).allTextContents();
}

/**
 * Presses a button that saves a file, and gives the file's text.
 * @param {Page} page
 * @param {string} label
 */
export async function saved(page, label) {
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByRole('button', { name: label }).click()]);
  return readFileSync(await download.path(), 'utf8');
}

/**
 * Types into the search box, and presses Enter.
 * @param {Page} page
 * @param {string} text
 */
export async function search(page, text) {
  await page.getByRole('combobox', { name: 'Search' }).fill(text);
  await page.keyboard.press('Enter');
  await settled(page);
}

/** @param {Page} page */
export async function assertFitsWidth(page) {
  await settled(page);
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  assert.ok(width <= (page.viewportSize()?.width ?? 0), `${page.url()} is ${width} pixels wide`);
}

/**
 * Moves the page's clock on until it shows a text, so that a test need not wait for its timers.
 * @param {Page} page
 * @param {string | RegExp} text
 * @param {number} [leap] in milliseconds
 */
export async function until(page, text, leap = 1000) {
  const deadline = Date.now() + patience;
  while (!(await page.getByText(text).first().isVisible())) {
    if (Date.now() > deadline) assert.fail(`the page never said ${text}, but: ${(await page.locator('main').innerText()).slice(0, 600)}`);
    await page.clock.fastForward(leap);
    await page.waitForTimeout(100);
  }
}

/** Markup, and the marks that end a string in SQL, a URL or a filter. */
export const hostile = (/** @type {string} */ place) => `<img src=x onerror=alert(1) id=planted>'"</script>&amp;#%2F?${place}`;

/**
 * @param {Page} page
 * @param {string} selector
 * @param {string[]} places whose hostile text must be there, letter for letter
 */
export async function assertText(page, selector, ...places) {
  const shown = (await texts(page, selector)).join('\n');
  for (const place of places) assert.ok(shown.includes(hostile(place)), `${selector} lacks the ${place}: ${shown.slice(0, 500)}`);
  assert.equal(await page.locator('#planted, body script, main img').count(), 0);
  await assertFitsWidth(page);
}
