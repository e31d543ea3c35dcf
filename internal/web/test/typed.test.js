// What is typed has one meaning, and an address means the same to everybody.

import assert from 'node:assert/strict';
import { settled } from './browser.js';
import { configuration, logs } from './site.js';
import { saved, search, suite, texts } from './suite.js';

const { browse } = suite(configuration, (gateway) => {
  const uplink = { ts: '2020-01-01T00:00:00Z', device: 'node-1', firmware: '4.2.0', bar: 4, temp: 39.4, msg: 'joined channel=1' };
  gateway.ingest([...logs(), { ...uplink, rxInfo: [{ rssi: -100 }, { rssi: -120 }] }]);
});

browse('a search means the same whatever completion knows', async (page, open) => {
  await page.route(/page\/names/, (route) => route.fulfill({ json: [] }));
  const counts = {
    'rxInfo.rssi<-118': '1 record',
    'device!=pump-*': '617 records',
    'temp>30 bar<4.2': '1 record',
    'temp<>39.4': '1,152 records',
    'temp==39.4 firmware="4.2.0" bar>.5': '1 record',
    '"tripped, try 4"': '2 records',
    'level=ERROR': '46 records',
  };
  for (const [text, total] of Object.entries(counts)) {
    await open('#/search?since=all');
    await search(page, text);
    assert.deepEqual(await texts(page, '.total'), [total], text);
  }
  assert.deepEqual(await texts(page, '.chip .value'), ['error and worse']);
});

browse('a mistake is named, and so is a field that no record has', async (page, open) => {
  await open('#/search?since=all');
  await search(page, 'temp=>30');
  assert.match((await texts(page, '.item.mistake')).join(), /=> is not a comparison/);
  assert.equal(await page.locator('#find').inputValue(), 'temp=>30');
  await search(page, 'channel=1');
  assert.match((await texts(page, 'main .notice')).join(), /No record.*channel/i);
  await page.getByRole('link', { name: 'Look for the text channel=1' }).click();
  assert.deepEqual(await texts(page, '.list .msg'), ['joined channel=1']);
});

browse('the ends of a range are read together, and linked in UTC', async (page, open) => {
  await open('');
  /**
   * @param {string} from
   * @param {string} to
   */
  const choose = async (from, to) => {
    await page.locator('.range summary').click();
    await page.getByLabel('From').fill(from);
    await page.getByLabel('To', { exact: true }).fill(to);
    await page.keyboard.press('Enter');
    await settled(page);
  };
  await choose('10 Mar 2021 14:30', '14:31');
  assert.deepEqual(await texts(page, '.total'), ['16 records']);
  assert.match(page.url(), /since=2021-03-10T09:00:00Z/);
  await choose('2021-03-09', '2021-03-09');
  assert.deepEqual(await texts(page, '.total'), ['576 records']);
  await choose('2021-11-31 10:00', '');
  assert.match((await texts(page, '.range .mistake')).join(), /From: "2021-11-31 10:00" is not a time/);
});

browse(
  'an address carries its zone to every screen and download',
  async (page, open) => {
    await open('#/search?since=2021-03-10&until=2021-03-11&tz=Asia/Kolkata');
    const [total] = await texts(page, '.total');
    assert.equal(total, `${4 * 106 + 40} records`);
    assert.equal((await texts(page, '.list time'))[0], '10 Mar 2021 17:30:00.000');
    await page.getByText('Download', { exact: true }).click();
    assert.match(await saved(page, 'CSV'), /\n2021-03-10T17:30:00\+05:30,/);

    await page.getByRole('link', { name: 'SQL' }).click();
    await page.getByLabel('Statement').fill("SELECT time_bucket('1d', ts) AS day, count(*) FROM logs GROUP BY 1");
    await page.keyboard.press('Control+Enter');
    assert.match(await saved(page, 'Download CSV'), /\n2021-03-10T00:00:00\+05:30,464\n$/);
    await page.getByLabel('Time zone').selectOption('UTC');
    assert.deepEqual(await texts(page, '.answer tr:last-child td'), ['2021-03-10 00:00:00', String(4 * 73 + 40)]);

    await open('#/devices');
    assert.match(page.url(), /tz=America\/New_York/, 'an address with no zone gets the browser’s');
  },
  { timezoneId: 'America/New_York' },
);

browse('a day’s bar starts at midnight on both sides of a change of the clocks', async (page, open) => {
  await open('#/search?since=2020-11-01&until=2021-03-29&tz=Europe/Paris');
  await page.locator('.histogram .chart').press('ArrowLeft');
  await page.keyboard.press('Enter');
  assert.match(page.url(), /since=2021-03-27T23:00:00Z&until=2021-03-28T22:00:00Z/);
});
