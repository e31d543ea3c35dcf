// Links to a device.

import { link } from '../lib/address.js';
import { h, identifier } from '../lib/dom.js';

/**
 * In a fleet a device is a gateway and an id, since two sites may each have a pump-1.
 * @param {{device: string, gateway?: string}} which
 * @param {import('../lib/api.js').Params} [range]
 * @param {Node} [figure]
 */
export function deviceLink({ device, gateway }, range, figure) {
  const href = link('device', { id: device, on: gateway, ...range });
  return h('a', { class: 'device-link', href }, gateway && h('span', 'site value', gateway), identifier(device || '(no id)'), figure);
}
