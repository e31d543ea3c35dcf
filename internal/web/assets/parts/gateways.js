// Choosing gateways, on a hub.

import { pick, update } from '../lib/address.js';
import { get } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';

export function gatewayPicker() {
  const names = h('datalist', { id: 'gateway-names' });
  /** @returns {void} */
  const onchange = () => update({ gateway: input.value.split(/[\s,]+/).filter(Boolean), record: null, of: null, at: null });
  // If this fails there is no completion, and the screen's own request will say why.
  const learnNames = async () => {
    /** @type {GatewayList | undefined} */
    const list = await get('gateways', {}).catch(() => undefined);
    fill(
      names,
      list?.gateways.map(({ gateway }) => h('option', { value: gateway })),
    );
  };
  const input = h('input', {
    'aria-label': 'Gateways',
    placeholder: 'All gateways',
    title: 'Names between commas, in which * is any text',
    list: names.id,
    autocomplete: 'off',
    autocapitalize: 'off',
    onchange,
  });
  input.addEventListener('focus', learnNames, { once: true });
  const show = () => {
    input.value = pick(['gateway']).gateway?.join(', ') ?? '';
  };
  return { element: h('span', 'gateways', input, names), show };
}
