// Search: filters, a histogram and the records.

import { link, pick } from '../lib/address.js';
import { h, icon } from '../lib/dom.js';
import { chipNames, rangeNames } from '../lib/filters.js';
import { Explorer } from '../parts/explorer.js';
import { RecordPanel } from '../parts/record.js';
import { SearchBox } from '../parts/searchbox.js';

/** @returns {import('../shell.js').Screen} */
export function search() {
  const box = new SearchBox();
  const explorer = new Explorer({ blames: true });
  const record = new RecordPanel();
  const alert = h('a', { class: 'button', title: 'Alert on this search' }, icon('alerts'), h('span', 'optional', 'Alert'));
  explorer.controls.append(alert);
  const toolbar = h('div', 'toolbar', box.element, explorer.controls);
  const results = h('div', 'stack', explorer.notices.element, explorer.histogram, explorer.list);
  return {
    content: [h('h1', 'unseen', 'Search'), toolbar, h('div', 'split', results, record.element)],
    show() {
      alert.href = link('rule', pick([...chipNames, ...rangeNames]));
      box.show();
      record.show();
      explorer.show(pick(chipNames));
    },
    leave: () => explorer.leave(),
  };
}
