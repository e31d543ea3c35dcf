// Cold, slow, incomplete, empty and failed answers, and clocks that disagree.

import assert from 'node:assert/strict';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { configuration, hour, iso, logs, settings } from './site.js';
import { suite, texts } from './suite.js';

const { gateway, browse } = suite(configuration, (gateway) => {
  gateway.ingest(logs());
  gateway.ingest(settings(), 'settings');
  gateway.run(['flush', '--cold', String(pathToFileURL(join(gateway.folder, 'cold'))), '--older-than', '0s']);
  const fresh = { device: 'chiller-3', temp: 20, msg: 'fresh' };
  gateway.ingest([
    { ...fresh, ts: iso(Date.now() - hour) },
    { ...fresh, ts: iso(Date.now() + 100 * 24 * hour), msg: 'stray' },
  ]);
});

const coldNotice = 'Older records are in the cold tier, and were left out.';

browse('no screen touches the cold tier unasked', async (page, open) => {
  // With the tier gone, any attempt to read it would show as an incomplete answer.
  const [tier, hidden] = ['cold', 'unplugged'].map((name) => join(gateway.folder, name));
  renameSync(tier, hidden);
  try {
    for (const address of ['search?since=all', 'device?id=chiller-3&since=all', 'views?view=trips', 'sql?q=SELECT count(*) FROM logs']) {
      await open(`#/${address}`);
      assert.deepEqual([...new Set(await texts(page, '.notice.cold strong, .notice.incomplete strong'))], [coldNotice], address);
    }
    await page.getByRole('button', { name: 'Read the cold tier' }).click();
    assert.deepEqual(await texts(page, '.notice strong'), ['This answer is incomplete.']);
    assert.match((await texts(page, '.notice'))[0], /1,?192 records .* were not read/);
  } finally {
    renameSync(hidden, tier);
  }
});

browse('the cold tier is read on request, until the user says stop', async (page, open) => {
  await open('#/search?since=all');
  assert.deepEqual(await texts(page, '.total'), ['2 records']);
  await page.getByRole('button', { name: 'Read the cold tier' }).click();
  assert.deepEqual(await texts(page, '.total, .notice'), ['1,197 records']);
  await page.getByRole('button', { name: 'Reading the cold tier' }).click();
  assert.deepEqual(await texts(page, '.total'), ['2 records']);
});

browse('neither a stray stamp nor the browser’s clock moves the first screen', async (page, open) => {
  await page.clock.setSystemTime(Date.now() + 40.5 * 24 * hour);
  await open('');
  assert.deepEqual(await texts(page, '.list .msg'), ['stray', 'fresh']);
  await page.getByText('The gateway’s clock is 40 days behind yours.').waitFor();
  assert.match((await texts(page, 'main .notice')).join(), /leaves out 1 record stamped ahead/);
});

browse('an empty answer says so, and offers a wider one', async (page, open) => {
  await open('#/search?q=fresh&since=15m');
  assert.deepEqual(await texts(page, '.empty strong'), ['No records match in this range']);
  await page.getByRole('link', { name: 'Search all time' }).click();
  assert.deepEqual(await texts(page, '.list .msg'), ['fresh']);
});

browse('times and devices come before messages, and a slow answer can be stopped', async (page) => {
  const withMessages = (/** @type {URL} */ url) => url.pathname.endsWith('page/rows') && !url.searchParams.has('meta');
  await page.route(withMessages, () => {}); // never answered
  await page.goto(gateway.url);
  await page.getByText('Still working.').first().waitFor();
  await page.locator('.list .row').first().waitFor();
  assert.deepEqual(await page.locator('.list .row :is(.device, .msg)').allTextContents(), ['chiller-3', 'chiller-3']);
  await page.getByRole('button', { name: 'Stop', exact: true }).click();
  await page.unroute(withMessages);
  await page.getByRole('button', { name: 'Try again' }).click();
  assert.deepEqual(await texts(page, '.list .msg'), ['stray', 'fresh']);
});

browse(
  'a failure hides the old answer, and can be tried again',
  async (page, open) => {
    await open('');
    await gateway.stop();
    await page.keyboard.press('r');
    assert.match((await texts(page, '.notice.failed')).join(), /The gateway does not answer/);
    assert.equal(await page.locator('.list').isVisible(), false);
    await gateway.start();
    await page.getByRole('button', { name: 'Try again' }).click();
    assert.deepEqual(await texts(page, '.list .msg, .total'), ['2 records', 'stray', 'fresh']);
  },
  { expected: /ERR_CONNECTION/ },
);
