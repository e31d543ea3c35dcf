// What a screen leaves unsaid must not mislead.

import assert from 'node:assert/strict';
import { suite, texts } from './suite.js';

const { gateway, browse } = suite('', () => {});

browse('the empty page suggests a command that stores into this gateway', async (page, open) => {
  await open('');
  assert.deepEqual(await texts(page, '.empty code'), [`edgelog ingest --server ${gateway.url} device.log`]);
});

browse(
  'neighbours show their date and fields, errors their period, and long ids their end',
  async (page, open) => {
    const device = 'eui-70b3d57ed005a1f2-a81758fffe04b1c1';
    gateway.ingest([
      { ts: '2021-03-04T12:00:00Z', device, level: 'error' },
      { ts: '2021-03-10T12:00:00Z', device, temp: 7 },
    ]);
    await open('#/devices');
    assert.ok((await texts(page, '.stat .detail')).includes('at any time since 4 Mar 2021'));
    const [link, end] = await Promise.all(['.device-link', '.device-link .end'].map((part) => page.locator(part).boundingBox()));
    assert.deepEqual(await texts(page, '.end'), ['04b1c1']);
    assert.ok(link && end && end.x + end.width <= link.x + link.width + 1 && link.width < 180, 'the end is in view');

    await open('#/search');
    await page.locator('.list .row').click();
    assert.deepEqual(await texts(page, '.around .date:visible, .around .message'), [
      '10 Mar 2021 ',
      'temp=7',
      '4 Mar 2021 ',
      '(no message)',
    ]);
  },
  { viewport: { width: 360, height: 800 } },
);

browse(
  'a phone names the worst devices, readings come before arrays, and old stamps are told from silence',
  async (page, open) => {
    const rxInfo = Array.from({ length: 20 }, (_, i) => ({ gateway: i, rssi: -110 }));
    gateway.ingest(
      Array.from({ length: 6 }, (_, i) => ({ ts: '2021-04-01T12:00:00Z', device: `node-${i}`, level: 'error', rxInfo, temp: 7 })),
    );
    await open('#/search');
    assert.match((await texts(page, '.list .preview'))[0], /^temp=7 rxInfo=/);
    const cut = await page.locator('.culprits .value').evaluateAll((names) => names.map((name) => name.scrollWidth > name.clientWidth));
    assert.deepEqual(cut, Array(6).fill(false));

    await open('#/devices?match=node-0');
    assert.match((await texts(page, '.last .tag')).join(), /^arrived (just now|.* ago)$/);
    const heights = await page.locator('.tabs .stat').evaluateAll((tabs) => tabs.map((tab) => tab.clientHeight));
    assert.equal(new Set(heights).size, 1);
  },
  { viewport: { width: 360, height: 800 } },
);
