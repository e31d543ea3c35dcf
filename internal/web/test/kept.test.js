// Work is not lost: the place in a long list, a draft, and the focus.

import assert from 'node:assert/strict';
import { settled } from './browser.js';
import { end, iso } from './site.js';
import { suite, texts } from './suite.js';

const records = 10_000;
const { browse } = suite('', (gateway) => {
  gateway.ingest(Array.from({ length: records }, (_, i) => ({ ts: iso(end - i * 1000), device: `pump-${i % 3}`, msg: `line ${i}` })));
});

/** @param {import('./suite.js').Page} page */
const hasFocus = (page) => page.evaluate(() => document.activeElement !== document.body);

browse('a list loads to its end as one scrolls, and Back returns to the same row', async (page, open) => {
  await open('#/search');
  await page.waitForFunction(() => {
    scrollTo(0, document.documentElement.scrollHeight);
    return document.querySelector('.endless > button[hidden]');
  });
  assert.deepEqual(
    await page.evaluate(() => [...document.querySelectorAll('.list .msg')].map((msg) => msg.textContent)),
    Array.from({ length: records }, (_, i) => `line ${i}`),
  );

  const row = page.getByText('line 2345', { exact: true });
  await row.evaluate((element) => element.scrollIntoView({ block: 'center' }));
  await page.waitForFunction(() => history.state?.y === scrollY && history.state.row);
  const before = await row.boundingBox();
  await page.getByRole('navigation', { name: 'Screens' }).getByText('Devices').click();
  await settled(page);
  await page.goBack();
  await row.waitFor();
  await page.waitForFunction(
    ([msg, y]) => Math.abs(/** @type {Element} */ (msg).getBoundingClientRect().y - Number(y)) < 2,
    [await row.elementHandle(), before?.y],
  );
});

browse('a draft outlasts an example, another screen and a reload', async (page, open) => {
  const [editor, draft] = [page.getByLabel('Statement'), 'SELECT device, -- half done'];
  await open('#/sql');
  await editor.fill(draft);
  await page.getByText('Most errors').click();
  assert.match(await editor.inputValue(), /errors DESC/);
  await page.getByText('Your draft').click();
  await settled(page);
  assert.equal(await editor.inputValue(), draft);
  for (const screen of ['Storage', 'SQL']) await page.getByRole('navigation', { name: 'Screens' }).getByText(screen).click();
  await page.reload();
  assert.equal(await editor.inputValue(), draft);
});

browse('j and k add no history, and the focus stays on the screen', async (page, open) => {
  await open('#/search');
  await page.locator('.list .row').first().click();
  const length = await page.evaluate(() => history.length);
  for (const key of 'jjjk') await page.keyboard.press(key);
  assert.deepEqual(await texts(page, '.record h2'), ['line 2']);
  assert.equal(await page.evaluate(() => history.length), length);

  for (const selector of [
    '.record .around .row',
    '.record .source a',
    '[aria-label="Close the record"], [aria-label="Zoom out"]',
    '.crumbs a',
  ]) {
    await page.locator(selector).filter({ visible: true }).first().press('Enter');
    await settled(page);
    assert.ok(await hasFocus(page), `after ${selector}`);
  }
});
