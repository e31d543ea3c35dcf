import assert from 'node:assert/strict';
import { settled } from './browser.js';
import { assertText, hostile, saved, suite, texts } from './suite.js';

const device = hostile('device*');
const toml = JSON.stringify;

const configuration = `
gateway = "hostile"
[streams.settings.history]
entity = "{what}"
by = "user"
[views.all]
title = ${toml(hostile('title'))}
description = ${toml(hostile('description'))}
stream = "logs"
fields = [{ field = "msg", label = ${toml(hostile('label'))} }, { field = "note", enum = { a = "b" } }]
`;

const record = {
  ts: '2021-03-10T12:00:00Z',
  device,
  type: hostile('type'),
  level: 'error',
  module: hostile('module'),
  msg: hostile('msg'),
  seq: hostile('seq'),
  note: hostile('value'),
  [hostile('name')]: 5,
  list: [hostile('element')],
  constructor: 'javascript:alert(1)',
};

const { browse } = suite(configuration, (gateway) => {
  const lookalike = { ...record, ts: '2021-03-10T11:00:00Z', device: `${device}-2`, level: 'info', msg: '=1+1 \u202eright\u001b[2J' };
  gateway.ingest([record, lookalike]);
  gateway.run(['ingest'], `{"ts":"2021-03-10T10:00:00Z","device":"wide","msg":"${'W'.repeat(200_000)}","id":9007199254740993,"t":23.50}`);
  const change = { before: { [hostile('field')]: hostile('old') }, after: { [hostile('field')]: hostile('new') } };
  gateway.ingest([{ ts: '2021-03-10T11:59:00Z', device, what: hostile('entity'), user: hostile('user'), ...change }], 'settings');
});

for (const width of [1360, 360]) {
  browse(
    `hostile text stays text on every screen, ${width} pixels wide`,
    async (page, open) => {
      await open('');
      await assertText(page, '.list', 'device*', 'module', 'msg', 'value', 'name');
      await page.locator('.list .row.error').click();
      await assertText(
        page,
        '.record',
        'device*',
        'type',
        'module',
        'msg',
        'seq',
        'value',
        'name',
        'entity',
        'user',
        'field',
        'old',
        'new',
      );
      await page.getByText('As it was sent').click();
      assert.deepEqual(JSON.parse((await texts(page, '.record pre'))[0]), record);
      for (const name of [hostile('name'), 'note', 'type'])
        await page
          .getByLabel(`Only records with this ${name}`)
          .click()
          .then(() => page.locator('.list .row.error').click());
      await page.keyboard.press('Escape');
      await assertText(page, '.chips', 'value', 'type');
      assert.deepEqual(await texts(page, '.total'), ['2 records']);

      await page.locator('.culprits a').click();
      await assertText(page, 'main', 'device*', 'type', 'name', 'old', 'new');
      assert.deepEqual(await texts(page, '.total'), ['2 records'], 'a * in an id is no pattern');
      assert.deepEqual(await texts(page, '.metric header b'), ['5']);
      await open('#/devices');
      await assertText(page, '.fleet', 'device*', 'type');
      await open('#/views');
      await page.waitForURL(/view=all/);
      await assertText(page, 'main', 'title', 'description', 'label', 'device*', 'msg', 'value');
      await open(`#/sql?q=${encodeURIComponent('SELECT ts, msg, count(*) FROM logs GROUP BY 1, 2')}`);
      await assertText(page, '.plot', 'msg');
      await page.locator('.chart').press('ArrowLeft');
      await assertText(page, '.tip', 'msg');
      await assertText(page, '.answer', 'msg');
      await open('#/storage');
      await assertText(page, '.bars', 'device*');
      await open('#/search?kinds=1');
      await assertText(page, '.kinds');
      assert.match((await texts(page, '.pattern')).join(), /<img src=x onerror=/);

      await open('#/search');
      await page.getByRole('combobox', { name: 'Search' }).fill('note=<img');
      await page.getByRole('option', { name: 'planted' }).waitFor();
      await assertText(page, '#suggestions', 'value');
    },
    { viewport: { width, height: 800 } },
  );
}

browse(
  'an error that quotes the address stays text',
  async (page, open) => {
    const text = '<img src=x onerror=alert(1) id=planted>';
    for (const address of ['search?level=', 'search?since=', 'search?record=', 'views?view=', 'devices?sort=']) {
      await open(`#/${address}${encodeURIComponent(text)}`);
      assert.ok((await texts(page, '.notice.failed')).join().includes(text), address);
      await assertText(page, 'main');
    }
  },
  { expected: /status of 40[04]/ },
);

browse('control codes show, numbers keep their spelling, and a formula is not run', async (page, open) => {
  await open('');
  assert.ok((await texts(page, '.list .msg')).includes('=1+1 \\u202eright\\u001b[2J'));
  await page.locator('.list .row').last().click();
  assert.deepEqual((await texts(page, '.fields dd')).slice(0, 2), ['9007199254740993', '23.50']);
  assert.equal((await texts(page, '.record h2'))[0].length, 200_000);
  await open("#/sql?q=SELECT left(msg, 4) AS m, -1 AS n FROM logs WHERE level = 'info'");
  assert.equal(await saved(page, 'Download CSV'), "\ufeffm,n\n'=1+1,-1\n");
});

browse(
  'the policy refuses markup from a string',
  async (page, open) => {
    await open('');
    await settled(page);
    await assert.rejects(page.evaluate("document.body.innerHTML = '<b>x</b>'"), /TrustedHTML/);
  },
  { expected: /TrustedHTML/ },
);
