// The panel of one record: all of it, what changed before it, and the records around it.

import { current, pick, update, visit } from '../lib/address.js';
import { get } from '../lib/api.js';
import { fill, h, iconButton, takeFocus } from '../lib/dom.js';
import { common, exactly, fieldIs, narrowedLink, ofDevice, rangeNames } from '../lib/filters.js';
import { causeOf, count, day, iso, stamp } from '../lib/format.js';
import { changeElement } from './changes.js';
import { deviceLink } from './links.js';
import { Loader, more } from './loader.js';
import { empty, gapsOf, Notices } from './notices.js';
import { levelTag, RowList } from './rows.js';

/** @typedef {import('../lib/filters.js').Filter} Filter */

const neighbours = 3;
const moreNeighbours = 25;

export const closeRecord = () => update({ record: null, of: null, at: null });

export class RecordPanel {
  #notices = new Notices();
  #body = h('div', 'body');
  #loader = new Loader(this.#body, this.#notices);
  #close = iconButton('close', 'Close the record', closeRecord);
  element = h('aside', { class: 'record card', 'aria-label': 'Record', hidden: true }, this.#close, this.#notices.element, this.#body);
  /** @type {Element | null} */
  #opener = null;

  show() {
    const { screen, params } = current();
    const [place, device, gateway] = ['record', 'of', 'at'].map((name) => params.get(name));
    const wasOpen = !this.element.hidden;
    const hadFocus = this.element.contains(document.activeElement);
    this.element.hidden = !place;
    if (!place) {
      if (hadFocus)
        takeFocus(
          this.#opener?.isConnected && this.#opener !== document.body ? this.#opener : (this.element.parentElement ?? this.element),
        );
      return this.#loader.clear();
    }
    if (!hadFocus) this.#opener = document.activeElement;
    if (!wasOpen) fill(this.#body);
    if (hadFocus || getComputedStyle(this.element).position === 'fixed') this.#close.focus({ preventScroll: true });
    this.#loader.load([screen, place, gateway], async (signal) => {
      /** @type {Detail} */
      const detail = await get(
        'page/record',
        { cursor: place, ...common(), ...(device && ofDevice(device)), ...(gateway && { gateway }) },
        signal,
      );
      // An alert spells a place as its gateway does, and the list as the hub does.
      if (detail.record && detail.record.place !== place) return void update({ record: detail.record.place }, true);
      if (detail.record) return this.#showRecord(detail.record, detail, signal);
      fill(this.#body, detail.gaps ? empty('This record was not read') : empty('There is no such record', 'It may have been deleted.'));
      return detail;
    });
  }

  /**
   * @param {Whole} record
   * @param {Answer} answer
   * @param {AbortSignal} signal
   */
  async #showRecord(record, answer, signal) {
    const changes = h('section', { 'aria-label': 'Changed before this', hidden: true });
    const around = h('section', { class: 'around', 'aria-label': 'Around this record' });
    const raw = h('details', {}, h('summary', {}, 'As it was sent'), h('pre', {}, record.raw));
    fill(this.#body, heading(record), changes, around, fields(record), raw);
    this.#body.dataset.state = 'filling';
    this.element.scrollTop = 0;
    // The record is worth having even if these fail.
    const lacking = (/** @type {string} */ what) => (/** @type {unknown} */ error) => ({
      gaps: [{ cause: 'unreadable', message: `${what} were not read: ${causeOf(error)}` }],
    });
    const answers = await Promise.all([
      answer,
      showChanges(changes, record, signal).catch(lacking('the changes')),
      showAround(around, record, signal).catch(lacking('the records around it')),
    ]);
    return gapsOf(answers);
  }
}

/** @param {Whole} record */
function heading({ ts, level, gateway, device, msg, module }) {
  const toDevice = deviceLink({ device, gateway }, pick(rangeNames));
  return h(
    'header',
    {},
    h('div', 'when', level && levelTag(level), h('time', { datetime: ts, title: ts }, stamp(ts, 1))),
    msg && h('h2', 'msg', msg),
    h('div', 'source', toDevice, module && h('span', 'value', module)),
  );
}

/** @param {Whole} record */
function fields(record) {
  /**
   * @param {string} name
   * @param {string} value
   * @param {Filter | false} [filter]
   */
  const line = (name, value, filter, kind = 'text') => {
    const only = filter && value.length <= 256 && iconButton('filter', `Only records with this ${name}`, () => visit(narrowedLink(filter)));
    return h('div', {}, h('dt', {}, name), h('dd', kind, h('span', {}, value || '""'), only));
  };
  const own = record.fields.map(({ name, value, kind }) => line(name, value, kind !== 'json' && fieldIs(name, value), kind));
  const parts = /** @type {const} */ (['type', 'module', 'stream']).map((part) => {
    const value = record[part];
    return value && line(part, value, exactly(part, value));
  });
  const unlisted =
    record.unlisted_fields && h('p', 'hint', `And ${count(record.unlisted_fields, 'more field')}, in the record as it was sent.`);
  const rest = [...parts, record.seq && line('seq', record.seq), line('received', stamp(record.received))];
  return h('section', { 'aria-label': 'Fields' }, h('h3', {}, 'Fields'), h('dl', 'fields', own, rest), unlisted || null);
}

/**
 * @param {HTMLElement} element
 * @param {Whole} record
 * @param {AbortSignal} signal
 */
async function showChanges(element, { gateway, device, ts }, signal) {
  const range = { since: iso(Date.parse(ts) - day), until: ts };
  /** @type {HistoryPage} */
  const history = await get('history', { ...ofDevice(device), ...range, limit: 3, ...common(), gateway }, signal);
  fill(element, h('h3', {}, 'Changed in the day before'), ...history.changes.map((change) => changeElement(change, ts)));
  element.hidden = !history.changes.length;
  return history;
}

/**
 * @param {HTMLElement} element
 * @param {Whole} record
 * @param {AbortSignal} signal
 */
async function showAround(element, record, signal) {
  const query = { ...ofDevice(record.device), stream: record.stream, ...common(), gateway: record.gateway };
  /**
   * @param {boolean} forward
   * @param {string} cursor
   * @param {number} limit
   * @param {AbortSignal} signal
   * @returns {Promise<List>}
   */
  const page = (forward, cursor, limit, signal) => get('page/rows', { ...query, forward: String(forward), cursor, limit }, signal);
  const [newer, older] = await Promise.all([true, false].map((forward) => page(forward, record.place, neighbours, signal)));
  const list = new RowList('Records around', [...newer.rows.toReversed(), record, ...older.rows]);
  /** @param {boolean} forward */
  const extend = (forward) =>
    more(forward ? 'Newer' : 'Older', (forward ? newer : older).next, async (cursor, signal) => {
      const next = await page(forward, cursor, moreNeighbours, signal);
      if (forward) list.prepend(next.rows.toReversed());
      else list.append(next.rows);
      return next;
    });
  fill(element, h('h3', {}, 'Around it on this device'), extend(true), list.element, extend(false));
  return gapsOf([newer, older]);
}
