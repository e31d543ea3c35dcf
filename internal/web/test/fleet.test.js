// A hub, with three real gateways that each have a pump-1.

import assert from 'node:assert/strict';
import { after } from 'node:test';
import { Gateway } from './gateway.js';
import { assertFitsWidth, suite, texts, until } from './suite.js';

const { gateway: hub, browse } = suite('', () => {}, 'hub');
const sites = { calm: new Gateway(), warm: new Gateway(), gone: new Gateway() };
after(() => Promise.all(Object.values(sites).map((site) => site.remove())));

/** @param {() => boolean} holds */
async function eventually(holds) {
  for (let tries = 0; !holds(); tries++) {
    assert.ok(tries < 600, `it never held that ${holds}`);
    await new Promise((done) => setTimeout(done, 100));
  }
}

browse('the fleet lists the worst first', async (page, open) => {
  await open('');
  await until(page, 'No gateways yet');
  for (const [name, site] of Object.entries(sites)) {
    site.write('invite', hub.run(['hub', 'invite', name]));
    site.write('edgelog.toml', `[hub]\nurl = "${hub.url}"\ninvite_file = "invite"\nrights = ["admin"]\n[alerts.hot]\nwhen = "temp > 50"`);
    await site.start();
    site.ingest([{ device: 'pump-1', level: 'error', msg: `hello from ${name}`, temp: name === 'warm' ? 70 : 20 }]);
  }
  await eventually(() => hub.run(['gateways']).match(/connected/g)?.length === 3);
  await eventually(() => hub.run(['gateways', '-o', 'json']).includes('"firing_alerts":1'));
  await sites.gone.stop();
  await eventually(() => hub.run(['gateways']).includes('away'));

  await page.getByRole('button', { name: 'Refresh' }).click();
  assert.deepEqual(await texts(page, 'td .cause'), ['gone', 'warm', 'calm']);
  assert.deepEqual(await texts(page, '.stat strong'), ['2', '1', '0', '1']);
  assert.match((await texts(page, '.asked')).join(), /^As of \d+ \w+ \d\d:\d\d/);
  assert.match((await texts(page, 'td.when .hint')).join(), /^Its figures are from \d+ \w+ \d\d:\d\d\.$/);
  const colours = await page.locator('td.bad, td.bad a').evaluateAll((found) => found.map((one) => getComputedStyle(one).color));
  assert.equal(colours[1], colours[0], 'a count of alerts is red, though it is a link');
  await page.setViewportSize({ width: 780, height: 800 });
  assert.equal(
    await page
      .locator('td code')
      .first()
      .evaluate((hash) => hash.getClientRects().length),
    1,
    'a hash stays on one line',
  );
  await page.setViewportSize({ width: 360, height: 800 });
  await assertFitsWidth(page);
  for (const address of ['alerts', 'rule?gateway=warm', 'search?kinds=1']) {
    await open(`#/${address}`);
    await assertFitsWidth(page);
  }
});

browse('the choice of gateways holds on every screen, and a device is a gateway and an id', async (page, open) => {
  await open('#/search');
  assert.deepEqual(await texts(page, '.list .row .msg'), ['hello from warm', 'hello from calm']);
  assert.match((await texts(page, '.notice')).join(), /Not every gateway answered.*gone.* since \d+ \w+ \d\d:\d\d:\d\d,/);
  assert.deepEqual(await texts(page, '.culprits a'), ['calmpump-11', 'warmpump-11']);
  await page.locator('.list .row').last().click();
  assert.deepEqual(await texts(page, '.record :is(h2, .row .msg)'), ['hello from calm', 'hello from calm']);
  await page.locator('.record .source a').click();
  assert.deepEqual(await texts(page, '.list .row .msg'), ['hello from calm']);

  const screens = page.getByRole('navigation', { name: 'Screens' });
  await screens.getByText('Views').click();
  await until(page, 'A gateway may have views of its own');
  await screens.getByText('Storage').click();
  await until(page, 'The hub itself has no problems.');
  await page.getByLabel('Gateways').fill('warm');
  await page.keyboard.press('Enter');
  await until(page, `${sites.warm.folder}/data`);
  await screens.getByText('Devices').click();
  assert.deepEqual(await texts(page, '.device-link'), ['warmpump-1']);
  await screens.getByText('SQL').click();
  await page.getByLabel('Statement').fill('SELECT msg FROM logs');
  await page.getByRole('button', { name: 'Run' }).click();
  assert.deepEqual(await texts(page, '.answer td'), ['hello from warm']);
  assert.deepEqual(await texts(page, '.notice'), []);
});

browse('an alert is muted on its own gateway, and leads to that gateway’s record', async (page, open) => {
  await open('#/alerts');
  assert.deepEqual(await texts(page, '[aria-label=Firing] td .hint'), ['temp > 50 (temp=70)']);
  await page.getByText('Mute', { exact: true }).click();
  await page.getByRole('button', { name: 'For an hour' }).click();
  await until(page, 'pump-1 at warm');
  assert.match(sites.warm.run(['alerts']), /MUTE/);
  await page.getByRole('button', { name: 'Unmute' }).click();
  await page.getByRole('region', { name: 'Muted' }).waitFor({ state: 'detached' });
  await page.locator('[aria-label=Firing] .cause').click();
  assert.deepEqual(await texts(page, '.record h2, .list .row[aria-current=true] .msg'), ['hello from warm', 'hello from warm']);
});

browse(
  'a gateway’s problem stays text, and fits a phone',
  async (page, open) => {
    const problem = `<img src=x onerror=alert(1)>${'W'.repeat(200)}.`;
    await page.route(/api\/v1\/gateways/, async (route) => {
      /** @type {GatewayList} */
      const { gateways } = await (await route.fetch()).json();
      await route.fulfill({ json: { gateways: [{ ...gateways[0], problems: [problem], version: problem }] } });
    });
    await open('#/fleet');
    assert.deepEqual(await texts(page, 'td .mistake, [data-label=Version]'), [problem, problem]);
    await assertFitsWidth(page);
  },
  { viewport: { width: 360, height: 800 } },
);
