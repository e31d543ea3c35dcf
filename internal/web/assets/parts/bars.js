// A ranking, as bars beside names.

import { h } from '../lib/dom.js';

/** @param {{name: string | Node, value: number, text: string}[]} items */
export function bars(items) {
  const most = Math.max(...items.map(({ value }) => Math.abs(value))) || 1;
  const lines = items.map(({ name, value, text }) => {
    const bar = h('i', value < 0 ? 'negative' : '');
    bar.style.width = `${(100 * Math.abs(value)) / most}%`;
    return h('li', {}, h('span', 'value', name), h('span', 'bar', bar), h('b', {}, text));
  });
  return h('ol', 'bars', lines);
}
