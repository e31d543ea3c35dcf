// Times the first screen over a file of records: from navigation, with an empty browser cache, until
// the histogram and the messages are painted. Exits with 1 if the median misses the target.
//
//     npm run first-screen -- /path/to/records.jsonl

import { resolve } from 'node:path';
import { launch } from './browser.js';
import { Gateway } from './gateway.js';

const target = 500;
const runs = 7;
const file = process.argv[2];
if (!file) throw new Error('give a file of records');

/** Runs in the page, before its own scripts. */
function watchForPaint() {
  const look = () => {
    const isDrawn = document.querySelector('.histogram canvas') && document.querySelector('.list[data-state=done] .row');
    if (isDrawn) setTimeout(() => console.log(`painted ${performance.now()}`));
    else requestAnimationFrame(look);
  };
  look();
}

const gateway = new Gateway();
const browser = await launch();
try {
  gateway.run(['ingest', resolve(process.env.INIT_CWD ?? '.', file)]);
  gateway.run(['compact']);
  await gateway.start();
  for (const [name, address] of Object.entries({ 'as opened': '', 'all time': '#/search?since=all' })) {
    const times = [];
    let total = '';
    for (let run = 0; run < runs; run++) {
      const page = await browser.newPage({ viewport: { width: 1360, height: 850 } });
      await page.addInitScript(watchForPaint);
      const painted = page.waitForEvent('console', (message) => message.text().startsWith('painted'));
      await page.goto(`${gateway.url}/${address}`, { waitUntil: 'commit' });
      times.push(Math.round(Number((await painted).text().split(' ')[1])));
      total = await page.locator('.total').innerText();
      await page.close();
    }
    const median = times.toSorted((a, b) => a - b)[runs >> 1];
    console.log(`${name}, ${total}: median ${median} ms (target ${target}); runs ${times.join(' ')}`);
    if (median > target) process.exitCode = 1;
  }
} finally {
  await browser.close();
  await gateway.remove();
}
