// Alerts, rules made from a search, and kinds of message.

import assert from 'node:assert/strict';
import { freePort } from './servers.js';
import { hour, iso, minute } from './site.js';
import { assertFitsWidth, assertText, hostile, search, suite, texts, until } from './suite.js';

const configuration = `
[alerts.warm]
when = "temp > -15"
[alerts.typo]
when = "tmep > 0"
[alerts.odd]
when = "odd > 0"
summary = ${JSON.stringify(hostile('summary'))}
[notify.ops]
url = "http://127.0.0.1:${await freePort()}/"
[tokens.reader]
file = "reader"
rights = ["read"]
[tokens.ops]
file = "ops"
rights = ["admin"]
`;
const tokens = { reader: 'the-token-of-a-reader', ops: 'the-token-of-an-operator' };
const now = Date.now();
const refreshEvery = 10_000;

const { gateway, browse } = suite(configuration, (gateway) => {
  for (const [name, token] of Object.entries(tokens)) gateway.write(name, token);
  // Three days of readings. One freezer was warm for half an hour two days ago, and another has a new complaint.
  const readings = Array.from({ length: 2 * 3 * 288 }, (_, i) => {
    const age = hour + Math.floor(i / 2) * 5 * minute;
    const isWarm = i % 2 === 0 && age > 48 * hour && age <= 48.5 * hour;
    return { ts: iso(now - age), device: `freezer-${i % 2}`, level: 'info', msg: `sample ${i} taken`, temp: isWarm ? -9 : -20 };
  });
  const trips = [7, 99].map((code) => ({ ts: iso(now - 30 * hour), device: 'freezer-1', level: 'error', msg: 'tripped', code }));
  gateway.ingest([...readings, ...trips, { ts: iso(now - 2 * hour), device: 'freezer-1', level: 'warn', msg: 'door open for 95 s' }]);
});

/**
 * @param {import('./suite.js').Page} page
 * @param {keyof typeof tokens} name
 */
const signIn = (page, name) => page.addInitScript((token) => sessionStorage.setItem('token', token), tokens[name]);

browse('an alert leads to its record, names a failing notifier, and can be muted', async (page, open) => {
  await signIn(page, 'ops');
  await page.clock.install();
  await open('#/alerts');
  await until(page, 'No alert fires.');
  gateway.ingest([{ device: '<b>freezer-7', msg: 'too warm', temp: -3 }]);
  await until(page, /connection refused/i, refreshEvery);
  await until(page, /temp=-3/, refreshEvery);
  assert.deepEqual(await texts(page, '[aria-label=Firing] .device-link'), ['<b>freezer-7']);
  assert.match((await texts(page, '[aria-label=Rules] .mistake')).join(), /tmep/);

  await page.getByText('Mute', { exact: true }).click();
  await page.getByRole('button', { name: 'For 8 hours' }).click();
  await page.getByRole('button', { name: 'Unmute' }).waitFor();
  assert.match(gateway.run(['alerts']), /warm +<b>freezer-7 +20\d\d-/);
  await page.getByRole('button', { name: 'Unmute' }).click();
  await page.getByRole('region', { name: 'Muted' }).waitFor({ state: 'detached' });

  await page.locator('[aria-label=History] .cause').click();
  assert.deepEqual(await texts(page, '.record h2'), ['too warm']);
});

browse(
  'a reader sees the alerts on a phone, and is offered no mute',
  async (page, open) => {
    await signIn(page, 'reader');
    await open('#/alerts');
    assert.deepEqual(await texts(page, '[aria-label=Firing] :is(.cause, summary)'), ['warm']);
    await assertFitsWidth(page);
  },
  { viewport: { width: 360, height: 800 } },
);

browse('a search becomes a rule, which is tried on the past week and passes config check', async (page, open) => {
  await signIn(page, 'reader');
  await open('#/search?since=3d');
  await search(page, 'device=freezer-* temp>-15');
  await page.getByRole('link', { name: 'Alert', exact: true }).click();
  await page.getByRole('heading', { name: 'It would have fired 6 times in the past week' }).waitFor();
  assert.match((await texts(page, 'td .hint'))[0], /^sample \d+ taken · \(temp=-9\)$/);
  assert.match((await page.locator('.crumbs a').getAttribute('href')) ?? '', /since=3d/);
  await page.getByLabel('When it fires').selectOption('10min');
  await page.getByRole('heading', { name: 'It would have fired 1 time in the past week' }).waitFor();
  const [toml] = await texts(page, '.toml');
  assert.match(toml, /^\[alerts.my-rule\]\nwhen = 'temp > -15'\nwhere = "device LIKE 'freezer-%'"\nfor = '10min'\n$/);
  gateway.write('edgelog.toml', configuration + toml);
  assert.match(gateway.run(['config', 'check']), /is valid/);

  await open('#/rule');
  assert.deepEqual(await texts(page, '.notice strong'), ['The search has no filter, so the rule fires for every record.']);
  await page.getByLabel('When it fires').selectOption('1h');
  assert.match((await texts(page, '.notice')).join(), /Only a state can last.*search\.$/, 'trying again would not help');
});

browse('kinds of message mark the new ones, and lead to their records', async (page, open) => {
  await signIn(page, 'reader');
  await open('#/search?since=24h&device=freezer-*');
  await page.getByRole('button', { name: 'Kinds' }).click();
  assert.deepEqual(await texts(page, '.kinds :is(.pattern, .tag)'), ['door open for <*> s', 'new', 'sample <*> taken']);
  await page.getByRole('link', { name: 'door open for' }).click();
  assert.deepEqual(await texts(page, '.list .row .msg'), ['door open for 95 s']);

  await open('#/device?id=freezer-1&since=3d&kinds=1');
  await page.getByRole('link', { name: 'tripped code=99' }).click();
  assert.deepEqual(await texts(page, '.list .row :is(.device, .preview)'), ['freezer-1', 'code=99']);
});

browse(
  'hostile text stays text in alerts, mutes and a new rule',
  async (page, open) => {
    await signIn(page, 'ops');
    await page.clock.install();
    gateway.ingest([{ device: hostile('device*'), msg: `${hostile('msg')}${'W'.repeat(150)}`, odd: 1 }]);
    await open('#/alerts');
    await until(page, 'odd=1', refreshEvery);
    await assertText(page, '[aria-label=Firing]', 'summary', 'device*');
    await page.getByRole('row', { name: 'odd=1' }).getByText('Mute', { exact: true }).click();
    await assertFitsWidth(page);
    await page.getByRole('button', { name: 'For an hour' }).click();
    await page.getByRole('button', { name: 'Unmute' }).waitFor();
    await assertText(page, '[aria-label=Muted]', 'device*');
    await open(`#/rule?q=${encodeURIComponent(hostile('msg'))}`);
    await assertText(page, 'tbody', 'msg', 'device*');
  },
  { viewport: { width: 360, height: 800 } },
);
