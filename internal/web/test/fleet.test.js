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
  await page.setViewportSize({ width: 360, height: 800 });
  await assertFitsWidth(page);
});

browse('the choice of gateways holds on every screen, and a device is a gateway and an id', async (page, open) => {
  await open('#/search');
  assert.deepEqual(await texts(page, '.list .row .msg'), ['hello from warm', 'hello from calm']);
  assert.match((await texts(page, '.notice')).join(), /Not every gateway answered.*gone/);
  assert.deepEqual(await texts(page, '.culprits a'), ['calmpump-11', 'warmpump-11']);
  await page.locator('.list .row').last().click();
  assert.deepEqual(await texts(page, '.record :is(h2, .row .msg)'), ['hello from calm', 'hello from calm']);
  await page.locator('.record .source a').click();
  assert.deepEqual(await texts(page, '.list .row .msg'), ['hello from calm']);

  const screens = page.getByRole('navigation', { name: 'Screens' });
  await screens.getByText('Storage').click();
  await until(page, 'This is the hub');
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
  await page.getByText('Mute', { exact: true }).click();
  await page.getByRole('button', { name: 'For an hour' }).click();
  await until(page, 'pump-1 at warm');
  assert.match(sites.warm.run(['alerts']), /MUTE/);
  await page.getByRole('button', { name: 'Unmute' }).click();
  await page.getByRole('region', { name: 'Muted' }).waitFor({ state: 'detached' });
  await page.locator('[aria-label=Firing] .cause').click();
  assert.deepEqual(await texts(page, '.list .row .msg'), ['hello from warm']);
});
