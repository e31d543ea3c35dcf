// Lists of records, a line each.

import { current, update } from '../lib/address.js';
import { h, identifier } from '../lib/dom.js';
import { clock, date } from '../lib/format.js';

/** @typedef {Row & {isLate?: boolean}} Line */

/** The browser lays out only the chunks that are in view, which keeps a list of any length quick. */
const chunkRows = 50;

/** @param {string} [level] */
export const levelTag = (level) => h('span', `level ${level ?? 'none'}`, level);

/** @param {Line} row */
function rowElement({ place, ts, gateway, device, level, module, msg, preview, isLate }) {
  // moveInList clicks by script for each step by key. Those steps replace the history entry, so that Back skips them.
  const onclick = (/** @type {MouseEvent} */ event) => update({ record: place, of: device, at: gateway }, !event.isTrusted);
  const isOpen = place === current().params.get('record');
  return h(
    'button',
    { type: 'button', class: `row ${level ?? 'none'}`, 'data-place': place, 'aria-current': String(isOpen), tabindex: -1, onclick },
    h('time', { datetime: ts }, h('span', 'date', `${date(ts)} `), clock(ts), h('span', 'fraction', clock(ts, 1).slice(-4))),
    levelTag(level),
    h('span', 'device', gateway && h('span', 'site value', gateway), identifier(device)),
    h(
      'span',
      'message',
      isLate && h('span', 'tag wary late', 'late'),
      module && h('span', 'module', module),
      msg && h('span', 'msg', msg),
      preview && h('span', 'preview', preview),
      !msg && !preview && h('span', 'nothing', '(no message)'),
    ),
  );
}

/** A list is one stop for Tab. Within it, the arrow keys move. */
export class RowList {
  /** In characters. Chunks are laid out apart, so the list has to line up their columns. */
  #widths = { date: 0, device: 0 };
  #dates = new Set();

  /**
   * @param {string} label
   * @param {Row[]} [rows]
   */
  constructor(label, rows = []) {
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => {
      if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
      event.preventDefault();
      moveInList(this.element, event.key === 'ArrowDown' ? 1 : -1);
    };
    /** @type {HTMLElement} */
    this.element = h('div', { class: 'rows', role: 'group', 'aria-label': label, tabindex: 0, onkeydown });
    this.append(rows);
  }

  /** @param {Line[]} rows */
  append(rows) {
    this.element.append(...this.#chunks(rows));
  }

  /** @param {Line[]} rows */
  prepend(rows) {
    this.element.prepend(...this.#chunks(rows));
  }

  /**
   * Removes all but the first rows, and says how many that were.
   * @param {number} kept
   */
  trim(kept) {
    return this.#remove([...this.element.querySelectorAll('.row')].slice(kept));
  }

  /**
   * Removes the rows that a moving range has left behind. Those that came late were never in it.
   * @param {number} time
   */
  removeBefore(time) {
    const times = [...this.element.querySelectorAll('time')].filter(({ dateTime }) => Date.parse(dateTime) < time);
    this.#remove(times.flatMap(({ parentElement: row }) => (row && !row.querySelector('.late') ? row : [])));
  }

  /** @param {Element[]} rows */
  #remove(rows) {
    for (const row of rows) (row.parentElement?.childElementCount === 1 ? row.parentElement : row).remove();
    return rows.length;
  }

  /** @param {Line[]} rows */
  #chunks(rows) {
    for (const { ts, device, gateway } of rows) {
      const day = date(ts);
      this.#dates.add(day);
      this.#widths.date = Math.max(this.#widths.date, day.length + 1);
      this.#widths.device = Math.max(this.#widths.device, device.length + (gateway ? gateway.length + 1 : 0));
    }
    this.element.classList.toggle('one-day', this.#dates.size === 1);
    for (const [name, width] of Object.entries(this.#widths)) this.element.style.setProperty(`--${name}`, String(width));
    return Array.from({ length: Math.ceil(rows.length / chunkRows) }, (_, i) => {
      const chunk = h('div', 'chunk', rows.slice(i * chunkRows, (i + 1) * chunkRows).map(rowElement));
      chunk.style.setProperty('--rows', String(chunk.childElementCount));
      return chunk;
    });
  }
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
  const place = CSS.escape(current().params.get('record') ?? '');
  within.querySelector('.row[aria-current=true]')?.setAttribute('aria-current', 'false');
  within.querySelector(`.row[data-place="${place}"]`)?.setAttribute('aria-current', 'true');
}
