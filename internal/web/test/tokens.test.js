import assert from 'node:assert/strict';
import { join } from 'node:path';
import { configuration, logs } from './site.js';
import { assertFitsWidth, suite, texts } from './suite.js';

const grants = { reader: 'rights = ["read"]', shipper: 'rights = ["write"]', supplier: 'rights = ["read"]\nviews = ["trips"]' };
const secretOf = (/** @type {string} */ name) => `${name}-0123456789abcdef`;

const { gateway, browse } = suite('', (gateway) => {
  const tokens = Object.entries(grants).map(([name, grant]) => {
    gateway.write(name, secretOf(name));
    return `[tokens.${name}]\nfile = ${JSON.stringify(join(gateway.folder, name))}\n${grant}`;
  });
  gateway.write('edgelog.toml', [configuration, ...tokens].join('\n'));
  gateway.ingest(logs());
  gateway.run(['flush', '--cold', `file://${join(gateway.folder, 'cold')}`, '--older-than', '0s']);
});

/**
 * @param {import('playwright-core').Page} page
 * @param {string} name
 */
async function signIn(page, name) {
  await page.getByLabel('Token').fill(secretOf(name));
  await page.keyboard.press('Enter');
}

browse('signing in keeps the address, and the token out of it', async (page) => {
  await page.goto(`${gateway.url}/#/search?q=tripped&since=all&tz=Asia/Calcutta`);
  await signIn(page, 'stranger');
  await page.getByText('That token is not known here.').waitFor();
  await signIn(page, 'shipper');
  await page.getByText('That token may not read records.').waitFor();
  await signIn(page, 'reader');
  await page.getByRole('button', { name: 'Read the cold tier' }).click();
  assert.deepEqual(await texts(page, '.total'), ['40 records']);
  assert.equal(page.url(), `${gateway.url}/#/search?q=tripped&since=all&tz=Asia/Calcutta`);
  await page.setViewportSize({ width: 770, height: 900 });
  await assertFitsWidth(page);
  await page.reload();
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByLabel('Token').waitFor();
});

browse('a confined token sees only its views, and can read their cold records', async (page) => {
  await page.goto(`${gateway.url}/#/storage`);
  await signIn(page, 'supplier');
  await page.waitForURL(/views\?view=trips/);
  assert.deepEqual(await texts(page, '.screens a, .chooser a'), ['Views', 'Compressor trips']);
  assert.deepEqual(await texts(page, '.notice strong'), ['Older records are in the cold tier, and were left out.']);
  await page.getByRole('button', { name: 'Read the cold tier' }).click();
  assert.equal((await texts(page, 'tbody tr')).length, 40);
});
