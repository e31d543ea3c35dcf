// Storage, beside a real MinIO and Mosquitto that are down, refuse, and are then mended.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, runServer } from './servers.js';
import { logs } from './site.js';
import { assertFitsWidth, suite, texts, until } from './suite.js';

const [s3Port, mqttPort, receiverPort] = [await freePort(), await freePort(), await freePort()];
const [keyID, secret] = ['page-test', 'page-test-secret'];
const refreshEvery = 10_000;

const { gateway, browse } = suite('', (gateway) => {
  gateway.ingest(logs());
  gateway.run(['compact']);
  Object.assign(gateway.env, { AWS_ACCESS_KEY_ID: keyID, AWS_SECRET_ACCESS_KEY: secret });
});

/** @param {string} configuration */
async function restartWith(configuration) {
  await gateway.stop();
  gateway.write('edgelog.toml', configuration);
  await gateway.start();
}

browse('a broker that is down or refuses is named, with advice and a time, until it is mended', async (page, open) => {
  /** @param {boolean} admits */
  const mosquitto = (admits) => {
    gateway.write('mosquitto.conf', `listener ${mqttPort} 127.0.0.1\nallow_anonymous ${admits}\n`);
    return runServer(['mosquitto', '-c', join(gateway.folder, 'mosquitto.conf')], mqttPort);
  };
  await restartWith(`[[sources.mqtt]]\nurl = "tcp://127.0.0.1:${mqttPort}"\ntopics = ["#"]`);
  await page.clock.install();
  await open('#/storage');
  await until(page, /connection refused; check that the server runs.*Failing since \d+ \w+ [\d :]+\./, refreshEvery);
  let stop = await mosquitto(false);
  try {
    await until(page, 'the broker refused the login', refreshEvery);
    await stop();
    stop = await mosquitto(true);
    await until(page, 'No problems.', refreshEvery);
  } finally {
    await stop();
  }
});

browse('a bucket that is down or refuses the keys is named, and can be tried again at once', async (page, open) => {
  const folder = join(gateway.folder, 'minio');
  mkdirSync(join(folder, 'logs'), { recursive: true });
  /** @param {string} password */
  const minio = (password) => {
    const env = { HOME: gateway.folder, MINIO_ROOT_USER: keyID, MINIO_ROOT_PASSWORD: password, MINIO_BROWSER: 'off', MINIO_UPDATE: 'off' };
    return runServer(['minio', 'server', '--address', `127.0.0.1:${s3Port}`, folder], s3Port, env);
  };
  /** @param {string | RegExp} text */
  const retryUntil = async (text) => {
    await page
      .getByRole('button', { name: 'Try now' })
      .click({ timeout: 500 })
      .catch(() => {}); // it may have tried by itself
    await until(page, text, refreshEvery);
  };
  await restartWith(`[cold.default]\nurl = "s3://logs/edge?endpoint=http://127.0.0.1:${s3Port}"\n[streams.logs]\nhot_window = "1d"`);
  await page.clock.install();
  await open('#/storage');
  await until(page, /check that the server runs.*the next try is at [\d:]+\. Failing since/, refreshEvery);
  await Promise.all([
    page.waitForResponse((r) => r.url().includes('page/retry') && r.ok()),
    page.getByRole('button', { name: 'Try now' }).click(),
  ]);
  let stop = await minio('another-secret');
  try {
    await retryUntil(/check AWS_ACCESS_KEY_ID/);
    await stop();
    stop = await minio(secret);
    await retryUntil('No problems.');
  } finally {
    await stop();
  }
});

browse(
  'a receiver that is down shows what waits, and a folder’s traffic is not called an upload',
  async (page, open) => {
    await restartWith(
      `[forward.central]\nurl = "http://127.0.0.1:${receiverPort}/in"\nformat = "json"\nstart = "earliest"\nbatch_wait = "1s"\nstream = "new"`,
    );
    gateway.ingest([{ msg: 'a' }, { msg: 'b' }], 'new');
    gateway.ingest(logs(), 'old');
    gateway.run(['flush', '--cold', `file://${join(gateway.folder, 'cold')}`, '--older-than', '30d']);
    await page.clock.install();
    await open('#/storage');
    await until(page, 'retrying', refreshEvery);
    assert.match((await texts(page, '[aria-label=Forwarding] tbody tr')).join(), /^central to http.*refused.*retrying020$/i);
    assert.match((await texts(page, '[aria-label^=Cost] p')).join(), /went to or from a folder, which costs nothing/);
    await assertFitsWidth(page);
  },
  { viewport: { width: 360, height: 800 } },
);

browse('the disk is not called part full while writes are refused', async (page, open) => {
  await restartWith('disk = "16MiB"');
  const noise = () =>
    randomBytes(1_500_000)
      .toString('base64')
      .replace(/.{1000}/g, '$&\n');
  const write = async () => (await fetch(`${gateway.url}/api/v1/ingest`, { method: 'POST', body: noise() })).status;
  for (let round = 0; (await write().catch(() => 503)) !== 503; round++) assert.ok(round < 40, 'the budget is never used up');
  await open('#/storage');
  assert.deepEqual(await texts(page, '.stat.bad strong'), ['Writes refused']);
});
