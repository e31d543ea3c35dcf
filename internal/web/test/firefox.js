// The main path in an ordinary Firefox, from PATH or from FIREFOX. Playwright cannot drive Debian's, so this uses Puppeteer.
//
//     npm run firefox

import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, afterEach, before, test } from 'node:test';
import { launch } from 'puppeteer-core';
import { findProgram } from './browser.js';
import { Gateway } from './gateway.js';
import { configuration, hour, iso, logs, settings, tripsAt } from './site.js';

const patience = 30_000;
const gateway = new Gateway(`${configuration}\n[alerts.hot]\nwhen = "temp > 90"`);
const downloads = join(gateway.folder, 'downloads');
/** @type {import('puppeteer-core').Browser} */
let browser;
/** @type {import('puppeteer-core').Page} */
let page;
/** @type {string[]} */
const complaints = [];

before(async () => {
  gateway.ingest(logs());
  gateway.ingest(settings(), 'settings');
  await gateway.start();
  browser = await launch({
    browser: 'firefox',
    executablePath: findProgram('FIREFOX', 'firefox', 'firefox-esr'),
    defaultViewport: { width: 1360, height: 850 },
    env: { ...process.env, TZ: 'Asia/Kolkata' },
    extraPrefsFirefox: { 'browser.download.folderList': 2, 'browser.download.dir': downloads },
  });
  page = await browser.newPage();
  page.on('pageerror', (error) => complaints.push(String(error)));
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
});
afterEach(() => assert.deepEqual(complaints.splice(0), []));
after(async () => {
  await browser?.close();
  await gateway.remove();
});

/**
 * Waits until a text matches.
 * @param {() => string | Promise<string>} read
 * @param {RegExp} expected
 */
async function eventually(read, expected) {
  const deadline = Date.now() + patience;
  while (!expected.test(await read()) && Date.now() < deadline) await new Promise((done) => setTimeout(done, 50));
  assert.match(await read(), expected);
}

/**
 * Waits until nothing is loading, and the elements' texts, a line each, match.
 * @param {string} selector
 * @param {RegExp} expected
 */
async function shows(selector, expected) {
  await eventually(() => page.$$eval(selector, (found) => found.map((element) => element.textContent).join('\n')), expected);
  await page.waitForFunction(() => !document.querySelector('[data-state=loading], [data-state=filling], [aria-busy=true]'));
}

/** @param {string} address */
const open = (address) => page.goto(`${gateway.url}/${address}`);
/** @param {string} selector */
const click = (selector) => page.locator(selector).click();

test('from a spike to the device, the record and the setting changed just before', async () => {
  await open(`#/search?since=${iso(tripsAt - hour)}&until=${iso(tripsAt + hour)}`);
  await shows('.total', /^90 records$/);
  const box = await (await page.$('.histogram .u-over'))?.boundingBox();
  assert.ok(box);
  await page.mouse.move(box.x + 0.45 * box.width, box.y + 20);
  await page.mouse.down();
  await page.mouse.move(box.x + 0.55 * box.width, box.y + 30, { steps: 3 });
  await page.mouse.up();
  await shows('.total', /^46 records$/);
  await click('.culprits a');
  await shows('.changes .change', /^Settings changed by night-shift/);
  await page.waitForSelector('[aria-label=pressure] canvas');
  await click('.list .row.error');
  await shows('.record .difference', /^fan.max_rpm1400→600$/);
  await page.keyboard.press('j');
  await shows('.record h2', /try 39$/);
  await page.evaluate(() => history.go(-2));
  await shows('.total', /^46 records$/);
});

test('a typed search is downloaded, grouped by kind and made into a rule', async () => {
  await open('#/search?since=all');
  await shows('.total', /^1,195 records$/);
  await page.keyboard.type('/device=chiller-* pressure>31');
  await page.keyboard.press('Enter');
  await shows('.total', /^40 records$/);
  await click('summary::-p-text(Download)');
  await click('.item::-p-text(CSV)');
  const files = () => (existsSync(downloads) ? readdirSync(downloads) : []).filter((name) => name.endsWith('.csv'));
  await eventually(
    () =>
      files()
        .map((name) => readFileSync(join(downloads, name), 'utf8'))
        .join(),
    /\+05:30.*tripped, try 1\b/,
  );
  await click('button[title^=Group]');
  await shows('.kinds .pattern', /^compressor tripped, try <\*> code=7\n.* code=99$/);
  await click('a[title^=Alert]');
  await shows('.toml', /pressure > 31/);
});

test('Live shows a new record, whose alert can be muted', async () => {
  await open('#/search?live=15m');
  await shows('.following', /^Following/);
  gateway.ingest([{ device: 'oven-1', msg: 'too hot', temp: 99 }]);
  await shows('.list .msg', /^too hot$/);
  await eventually(() => gateway.run(['alerts']), /oven-1/);
  await open('#/alerts');
  await click('.act summary');
  await click('.act .item');
  await shows('[aria-label=Muted] td', /^hot\noven-1/m);
});

test('the other screens answer, and fit a phone', async () => {
  await page.setViewport({ width: 360, height: 800 });
  for (const [address, selector, expected] of /** @type {const} */ ([
    ['devices', 'td.device', /^chiller-3\npump-1/],
    ['views?view=trips', '.view td', /10 Mar 2021 14:33:16\nchiller-3\n31.5 bar/],
    ['sql?q=SELECT 9007199254740993 AS long', '.answer td', /^9007199254740993$/],
    ['storage', '.stat strong', /^1,19\d\n/],
    ['alerts', '.cause', /^hot/],
    ['search?since=all', '.culprits a', /^chiller-340/],
  ])) {
    await open(`#/${address}`);
    await shows(selector, expected);
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360, address);
  }
});
