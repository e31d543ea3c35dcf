// Saves a picture of every screen of a running `edgelog demo`, on a desktop and a phone, light and dark.
//
//     npm run screenshots -- http://127.0.0.1:9480 /tmp/shots [desktop-light …]

import { join } from 'node:path';
import { drag, launch, openHistogram, settled, spikeOf } from './browser.js';

const [url, folder, ...wanted] = process.argv.slice(2);
if (!folder) throw new Error('give the URL of a running demo, and a folder for the pictures');
const sizes = { desktop: { width: 1360, height: 850 }, phone: { width: 390, height: 800 } };
const browser = await launch();
try {
  for (const look of wanted.length ? wanted : ['desktop-light', 'desktop-dark', 'phone-light', 'phone-dark']) {
    const isPhone = look.startsWith('phone');
    const viewport = isPhone ? sizes.phone : sizes.desktop;
    const page = await browser.newPage({
      viewport,
      hasTouch: isPhone,
      isMobile: isPhone,
      colorScheme: look.endsWith('dark') ? 'dark' : 'light',
    });
    page.on('pageerror', console.error);
    page.on('console', (message) => console.error(message.text()));
    /** @param {string} name */
    const shoot = async (name, fullPage = false) => {
      await settled(page);
      await page.screenshot({ path: join(folder, `${look}-${name}.png`), fullPage });
    };
    const histogram = await openHistogram(page, url);
    await shoot('search');
    await drag(page, histogram, spikeOf(histogram) - 45 * 60_000, spikeOf(histogram) + Math.max(18 * 60_000, histogram.step));
    await settled(page);
    await page.locator('.list .row.error').nth(3).click();
    await page.evaluate(() => scrollTo(0, 0));
    await shoot('record');
    await page.locator('.record .source a').click();
    await shoot('device');
    for (const screen of ['Devices', 'SQL', 'Storage', 'Views']) {
      await page.getByRole('navigation', { name: 'Screens' }).getByText(screen).click();
      if (screen === 'SQL') await page.getByText('Records by hour').click();
      await shoot(screen.toLowerCase(), screen === 'Storage');
    }
    for (const [i, view] of (await page.locator('.chooser a').all()).entries()) {
      await view.click();
      await shoot(`view-${i + 1}`);
    }
    await page.close();
  }
} finally {
  await browser.close();
}
