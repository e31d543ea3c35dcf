import assert from 'node:assert/strict';
import { settled } from './browser.js';
import { configuration, iso, logs, minute, settings } from './site.js';
import { saved, suite, texts, until } from './suite.js';

const { gateway, browse } = suite(configuration, (gateway) => {
  gateway.ingest([...logs(), { ts: iso(Date.now() - 2 * minute), device: 'pump-1', level: 'error', msg: 'recent' }]);
});

browse(
  'after a restart, every record that arrived is listed once or counted, and the screen recovers',
  async (page, open) => {
    await page.clock.install();
    await open('#/search?device=new-1&live=15m');
    gateway.ingest([
      { device: 'new-1', msg: 'before the restart' },
      { device: 'other', msg: 'unwanted' },
    ]);
    await until(page, 'before the restart');
    await gateway.stop();
    await until(page, 'Live records are interrupted');
    gateway.ingest(Array.from({ length: 2100 }, (_, i) => ({ device: 'new-1', msg: `meanwhile ${i}` })));
    await gateway.start();
    await until(page, '2,101 records');
    await until(page, 'the list has let go of 101 earlier records');
    assert.deepEqual(
      await texts(page, '.list .msg'),
      Array.from({ length: 2000 }, (_, i) => `meanwhile ${2099 - i}`),
    );
    assert.deepEqual(await texts(page, 'main .notice'), []);
    assert.ok(await page.locator('.histogram canvas').isVisible());
  },
  { expected: /ERR_(CONNECTION|INCOMPLETE|EMPTY)/ },
);

browse('a stalled connection is not called following', async (page, open) => {
  await page.clock.install();
  await open('#/search?device=quiet&live=15m');
  await page.route(/page\/tail/, () => {}); // never answered
  await until(page, 'The gateway has stopped answering');
  assert.deepEqual(await texts(page, '.following'), ['Interrupted, so newer records are missing']);
  await page.unroute(/page\/tail/);
  await until(page, 'Following new records');
});

browse('the list, the count and the download agree, and the zoom outlasts Live', async (page, open) => {
  await page.clock.install();
  await open('#/search?level=error&since=2021-03-10T00:00:00Z&until=2021-03-11T00:00:00Z');
  const zoomed = page.url();
  await page.getByRole('button', { name: 'Live' }).click();
  assert.deepEqual(await texts(page, '.range summary, .total, .list .msg'), ['Last 15 minutes', '1 record', 'recent']);
  await page.getByText('Download', { exact: true }).click();
  assert.equal(JSON.parse(await saved(page, 'JSON lines')).msg, 'recent');
  gateway.ingest([{ ts: '2020-01-01T00:00:00Z', device: 'pump-1', level: 'error', msg: 'from a wrong clock' }]);
  await until(page, '1 record marked late');
  await page.getByRole('button', { name: 'Live' }).click();
  assert.equal(page.url(), zoomed);
});

browse('a device’s heading and history keep up', async (page, open) => {
  await page.clock.install();
  await open('#/device?id=chiller-3&live=15m');
  gateway.ingest([{ ...settings()[0], ts: iso(Date.now()), user: 'just-now' }], 'settings');
  await until(page, 'just-now');
  await until(page, /^329 records/);
});

browse('six tabs that follow leave room for another', async (page, open) => {
  await open('#/search?device=quiet&live=15m');
  // Tabs share their connections, so followers in one tab stand for them.
  await page.evaluate(`import('./assets/lib/arrivals.js').then(({ arrivals }) => {
    const follow = async (started) => { for await (const _ of arrivals({ since: '15m' }, new AbortController().signal)) started(); };
    return Promise.all(Array.from({ length: 6 }, () => new Promise(follow)));
  })`);
  await page.getByRole('link', { name: 'Devices' }).click();
  await settled(page);
  assert.ok(await page.getByRole('link', { name: 'door-9' }).isVisible());
});
