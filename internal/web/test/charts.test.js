import assert from 'node:assert/strict';
import { settled } from './browser.js';
import { end, hour, iso } from './site.js';
import { suite, texts } from './suite.js';

const day = 24 * hour;

const { browse } = suite('', (gateway) => {
  // Two spells of hourly uplinks with five weeks between them. Only the first few have a battery.
  const uplinks = Array.from({ length: 600 }, (_, i) => {
    const time = end - (599 - i) * hour - (i < 300 ? 35 * day : 0);
    const radio = [{ rssi: -100 - (i % 20) }, { rssi: -90 }];
    const lat = 45.195 + (i % 5) / 10_000;
    return {
      ts: iso(time),
      device: 'node-1',
      fCnt: i,
      sent_at: time,
      temp: i % 17,
      lat,
      radio,
      code: i % 3,
      ...(i < 50 && { battery: 3.3 }),
    };
  });
  gateway.ingest(uplinks, 'uplinks');
  gateway.ingest([{ ts: iso(end + 1000), device: 'node-1', temp: 99 }]);
});

/**
 * Whether anything but the grey grid is drawn at some fractions of a chart's width.
 * @param {import('playwright-core').Page} page
 * @param {string} name
 * @param {number[]} fractions
 */
const inked = (page, name, fractions) =>
  page.locator(`[aria-label="${name}"] canvas`).evaluate((/** @type {HTMLCanvasElement} */ canvas, fractions) => {
    const column = (/** @type {number} */ x) =>
      canvas.getContext('2d')?.getImageData(x * canvas.width, 0, 1, canvas.height - 30).data ?? [];
    return fractions.map((x) => [...column(x)].some((red, i, all) => i % 4 === 0 && all[i + 1] - red > 50));
  }, fractions);

browse('measurements come first, in every stream and array, and stay whatever the range', async (page, open) => {
  await open('#/device?id=node-1&since=all');
  const names = ['radio.rssi', 'temp', 'lat', 'code'];
  assert.deepEqual(await texts(page, '.metric h3'), names);
  assert.deepEqual(await texts(page, '[aria-label=temp] .legend > span'), ['uplinks', 'logs']);
  assert.deepEqual(await inked(page, 'temp', [0.2, 0.5, 0.85]), [true, false, true], 'no line or band crosses the weeks with no data');
  assert.deepEqual(await texts(page, '.metrics optgroup option'), ['battery', 'fCnt', 'sent_at']);
  await open('#/device?id=node-1&since=2021-02-10&until=2021-02-11');
  assert.deepEqual(await texts(page, '.metric h3'), names);
  await open('#/device?id=node-1&since=all&metric=battery');
  assert.deepEqual(await texts(page, '.metric header b'), ['3.3']);
});

browse('a number that is grouped by is a label, and no row is drawn over another', async (page, open) => {
  const grouped = "SELECT time_bucket('1d', ts) AS day, code, count(*) AS n FROM uplinks GROUP BY 1, 2";
  await open(`#/sql?q=${grouped}`);
  assert.deepEqual(await texts(page, '.plot .legend > span'), ['code 0', 'code 1', 'code 2']);
  await open(`#/sql?q=SELECT day, code, n FROM (${grouped})`);
  assert.match((await texts(page, '.plot')).join(), /No chart is drawn, since several rows/);
});

browse(
  'a tap leaves a value, and an axis tells latitudes apart',
  async (page, open) => {
    await page.addInitScript(`{
      const draw = CanvasRenderingContext2D.prototype.fillText;
      CanvasRenderingContext2D.prototype.fillText = function (...all) { this.canvas.dataset.labels += ' ' + all[0]; draw.apply(this, all); };
    }`);
    await open(`#/device?id=node-1&metric=lat&since=${iso(end - day)}&until=${iso(end)}`);
    const labels = (await page.locator('.metric canvas').getAttribute('data-labels'))?.match(/45\.\d+/g) ?? [];
    assert.ok(new Set(labels).size > 1 && labels.every((label) => /^45\.19\d\d+$/.test(label)), String(labels));
    await page.locator('.metric .u-over').tap();
    await settled(page);
    assert.match(await page.locator('.metric .tip:visible').innerText(), /mean\s+45\.195/);
  },
  { viewport: { width: 390, height: 800 }, hasTouch: true },
);
