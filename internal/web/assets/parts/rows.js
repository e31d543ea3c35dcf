// Lists of records, a line each.

import { current, update } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { clock, date } from '../lib/format.js';

/** @param {string} [level] */
export const levelTag = (level) => h('span', `level ${level ?? 'none'}`, level);

/** @param {Row} row */
export function rowElement({ place, ts, device, level, module, msg, preview }) {
  const onclick = () => update({ record: place, of: device });
  const isOpen = place === current().params.get('record');
  return h(
    'button',
    { type: 'button', class: `row ${level ?? 'none'}`, 'data-place': place, 'aria-current': String(isOpen), tabindex: -1, onclick },
    h('time', { datetime: ts }, h('span', 'date', `${date(ts)} `), clock(ts), h('span', 'fraction', clock(ts, 1).slice(-4))),
    levelTag(level),
    h('span', 'device', device),
    h('span', 'message', module && h('span', 'module', module), msg && h('span', 'msg', msg), preview && h('span', 'preview', preview)),
  );
}

/**
 * A list is one stop for Tab. Within it, the arrow keys move.
 * @param {string} label
 * @param {Row[]} rows
 */
export function rowList(label, rows) {
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
    event.preventDefault();
    moveInList(list, event.key === 'ArrowDown' ? 1 : -1);
  };
  const list = h('div', { class: 'rows', role: 'group', 'aria-label': label, tabindex: 0, onkeydown }, rows.map(rowElement));
  return list;
}

/**
 * Focuses the next row or the one before. An open record follows along.
 * @param {Element} list
 * @param {1 | -1} direction
 */
export function moveInList(list, direction) {
  const rows = [...list.querySelectorAll('button')];
  const from = list.querySelector('button:focus') ?? list.querySelector('[aria-current=true]');
  const next = rows[from instanceof HTMLButtonElement ? rows.indexOf(from) + direction : 0];
  next?.focus();
  if (current().params.has('record') && !list.closest('aside')) next?.click();
}

/**
 * Marks the row of the open record.
 * @param {Element} within
 */
export function markOpenRow(within) {
  const place = current().params.get('record');
  for (const row of within.querySelectorAll('button.row')) row.ariaCurrent = String(row.getAttribute('data-place') === place);
}
