// Choosing the zone.

import { update } from '../lib/address.js';
import { fill, h, select } from '../lib/dom.js';
import { browserZone, zone } from '../lib/zone.js';

export function zonePicker() {
  const element = select('Time zone', [], (tz) => update({ tz }));
  element.className = 'zone';
  /** @param {string[]} others */
  const list = (others) => {
    fill(element, ...[...new Set([zone, browserZone, 'UTC', ...others])].map((name) => h('option', { value: name }, name)));
  };
  // The hundreds of others would slow down the first screen.
  const listAll = () => element.length <= 3 && list(Intl.supportedValuesOf('timeZone'));
  for (const type of ['focus', 'pointerdown']) element.addEventListener(type, listAll);
  const show = () => element.value !== zone && list([]);
  return { element, show };
}
