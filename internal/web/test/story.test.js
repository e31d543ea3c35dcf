import assert from 'node:assert/strict';
import { drag, openHistogram, settled, spikeOf } from './browser.js';
import { configuration, end, hour, iso, logs, settings, tripsAt } from './site.js';
import { assertFitsWidth, saved, suite, texts } from './suite.js';

const { gateway, browse } = suite(`${configuration}\n[[sources.syslog]]\nlisten = "127.0.0.1:0"`, (gateway) => {
  gateway.ingest(logs());
  gateway.ingest(settings(), 'settings');
});

browse('from a spike to the device, the record and the setting changed just before', async (page) => {
  const histogram = await openHistogram(page, gateway.url);
  assert.deepEqual(await texts(page, '.total'), [`${4 * 144 + 40 + 3} records`], 'it opens on the last day that has records');
  const spike = spikeOf(histogram);
  assert.ok(spike <= tripsAt && tripsAt < spike + histogram.step);

  await drag(page, histogram, spike - histogram.step / 2, spike + histogram.step);
  assert.deepEqual(await texts(page, '.culprits a'), ['chiller-340']);
  await page.locator('.culprits a').click();
  assert.deepEqual(await texts(page, 'h1'), ['chiller-3']);
  assert.match((await texts(page, '.changes .change'))[0], /Settings changed by night-shift/);
  assert.equal(await page.getByRole('region', { name: 'pressure' }).locator('canvas').count(), 1);

  await page.locator('.list .row.error').last().click();
  assert.deepEqual(await texts(page, '.record h2'), ['compressor tripped, try 1']);
  assert.deepEqual(await texts(page, '.record .change header > *'), ['Settings changed by night-shift', '4 min before']);
  assert.deepEqual(await texts(page, '.record .difference > *'), ['fan.max_rpm', '1400', '→', '600']);
  assert.deepEqual((await texts(page, '.around .msg')).slice(2, 5), [
    'compressor tripped, try 2',
    'compressor tripped, try 1',
    'sample 72',
  ]);

  await page.reload();
  assert.deepEqual(await texts(page, '.record h2'), ['compressor tripped, try 1'], 'the address holds all of it');
  await page.goBack();
  assert.equal(await page.locator('.record').isVisible(), false);
  await page.goBack();
  await page.goBack();
  assert.deepEqual(await texts(page, '.total'), ['619 records']);
  await page.goForward();
  assert.deepEqual(await texts(page, '.culprits a'), ['chiller-340']);
});

browse('a search by keyboard, with completion', async (page, open) => {
  await open('#/search?since=all');
  await page.keyboard.press('/');
  await page.keyboard.type('net.ss');
  await page.getByRole('option', { name: 'net.ssid=' }).waitFor();
  for (const key of ['ArrowDown', 'Enter', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await page.keyboard.type('temp>35\n');
  await page.keyboard.type('device:pu');
  await page.getByRole('option', { name: 'pump-2' }).waitFor();
  await page.keyboard.type('mp-*\n');
  const [ssid] = await texts(page, '.chip .value');
  const matches = logs().filter((r) => 'net' in r && `net.ssid=${r.net.ssid}` === ssid && r.temp > 35 && r.type === 'pump');
  assert.deepEqual(
    await texts(page, '.list .msg'),
    matches.map(({ msg }) => msg),
  );
  assert.equal(matches.length, 17);

  for (const key of ['Backspace', 'Escape', 'j', 'Enter', 'j']) {
    await page.keyboard.press(key);
    await settled(page);
  }
  assert.equal((await texts(page, '.chip')).length, 2);
  assert.deepEqual(await texts(page, '.record h2'), [(await texts(page, '.list .msg'))[1]]);
  await page.keyboard.press('Escape');
  assert.equal(await page.locator('.record').isVisible(), false);
  await page.locator('.histogram .chart').press('ArrowLeft');
  await page.keyboard.press('Enter');
  assert.match(page.url(), /since=2021-03-10T.*until=2021-03-10T/);
});

browse('paging and downloads give each record once', async (page, open) => {
  await open('#/search?since=all&device=pump-1&stream=logs');
  const expected = logs().flatMap(({ device, msg }) => (device === 'pump-1' ? msg : []));
  const older = page.getByRole('button', { name: 'Show older records' });
  while (await older.isVisible()) await page.mouse.wheel(0, 5000).then(() => settled(page));
  assert.deepEqual(await texts(page, '.list .msg'), expected);
  await page.getByText('Download', { exact: true }).click();
  const lines = (await saved(page, 'JSON lines')).trim().split('\n');
  assert.deepEqual(
    lines.map((line) => JSON.parse(line).msg),
    expected,
  );
  assert.deepEqual(await texts(page, '.notice strong'), ['Saved 288 records.']);
});

browse('devices are ranked, found and told apart', async (page, open) => {
  await open('#/devices');
  assert.deepEqual(await texts(page, 'td.device'), ['chiller-3', 'pump-1', 'door-9', 'pump-2']);
  assert.deepEqual(await texts(page, '.stat strong'), ['4', '2', '0'], 'however old their stamps are, the records have just arrived');
  await page.getByLabel('Find a device').fill('PUMP');
  await page.waitForURL(/match=PUMP/);
  await page.getByRole('link', { name: 'With errors' }).click();
  assert.deepEqual(await texts(page, 'td.device'), ['pump-1']);
});

browse('a view translates, and marks what it cannot', async (page, open) => {
  await open('#/views?view=trips');
  assert.deepEqual(await texts(page, 'th'), ['Time', 'Device', 'Druck', 'Cause']);
  assert.deepEqual(await texts(page, 'tbody tr:first-child td'), ['10 Mar 2021 14:33:16', 'chiller-3', '31.5 bar', 'Too hot']);
  assert.deepEqual(await texts(page, 'tbody tr:last-child td:last-child :is(.text, .tag)'), ['99', 'raw']);
  await page.getByText('Download', { exact: true }).click();
  assert.match(await saved(page, 'CSV'), /Druck,Cause[\s\S]*31.5 bar,Too hot/);
  await page.getByRole('link', { name: 'Readings' }).click();
  assert.deepEqual(await texts(page, '.cards article:first-child dt'), ['Temperature']);
});

browse(
  'SQL gives a table and a chart, and a link cannot write',
  async (page, open) => {
    await open('#/sql');
    await page
      .getByLabel('Statement')
      .fill("SELECT time_bucket('1d', ts) AS day, type, count(*) AS n FROM logs WHERE type != 'pump' GROUP BY 1, 2");
    await page.keyboard.press('Control+Enter');
    assert.deepEqual(await texts(page, '.plot .legend > span'), ['chiller', 'door']);
    assert.deepEqual(await texts(page, '.answer tr:last-child td'), ['2021-03-10 00:00:00', 'door', '106']);
    await open('#/sql?q=SELECT 9007199254740993 AS long');
    assert.deepEqual(await texts(page, '.answer td'), ['9007199254740993']);
    await open("#/sql?q=/**/INSERT INTO planted (msg) VALUES ('x')");
    assert.match((await texts(page, '.notice.failed'))[0], /INSERT/);
    assert.doesNotMatch(gateway.run(['sql', 'SHOW TABLES']), /planted/);
  },
  { expected: /status of 405/ },
);

browse('storage shows the gateway’s own figures', async (page, open) => {
  await open('#/storage');
  assert.match((await texts(page, '[aria-label=Sources] tbody tr')).join(), /^syslog .*running00$/);
  assert.equal((await texts(page, '.stat strong'))[0], '1,195');
  assert.deepEqual(await texts(page, '[aria-label=Streams] .value'), ['logs', 'settings']);
  assert.equal(await page.locator('[aria-label="Growth by day"] canvas').count(), 1);
});

browse(
  'every screen fits a phone, and a bar can be zoomed into by touch',
  async (page, open) => {
    const range = `since=${iso(tripsAt - hour)}&until=${iso(end)}`;
    for (const address of [
      'devices',
      `device?id=chiller-3&${range}`,
      'views?view=trips',
      'sql?q=SELECT * FROM logs LIMIT 5',
      'storage',
      'search',
    ]) {
      await open(`#/${address}`);
      await assertFitsWidth(page);
    }
    await page.locator('.histogram .u-over').tap();
    await page.getByRole('button', { name: 'Zoom in' }).tap();
    assert.match(page.url(), /since=.*until=/);
    await settled(page);
    await page.locator('.list .row').first().tap();
    await page.getByLabel('Close the record').tap();
    assert.doesNotMatch(page.url(), /record=/);
  },
  { viewport: { width: 340, height: 700 }, hasTouch: true, colorScheme: 'dark' },
);
