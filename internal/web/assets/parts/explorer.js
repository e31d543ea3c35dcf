// A histogram over a list of records: the heart of the search and of a device's screen.

import { current, linkWith, pick, update } from '../lib/address.js';
import { get, session } from '../lib/api.js';
import { fill, h, icon, select } from '../lib/dom.js';
import { chipNames, common, levels, liveSpan, rangeNames, resolveRange } from '../lib/filters.js';
import { downloads } from './downloads.js';
import { showHistogram } from './histogram.js';
import { showKinds } from './kinds.js';
import { LiveList } from './live.js';
import { endless, Loader } from './loader.js';
import { empty, Notices } from './notices.js';
import { rangePicker } from './range.js';
import { markOpenRow, RowList } from './rows.js';

/** @typedef {import('../lib/api.js').Params} Params */

const levelChoices = [['', 'All levels'], ...levels.map((level) => [level, level === 'fatal' ? level : `${level} and worse`])];

/** A list first shows a quick outline (meta=true). These filters read whole records anyway, so with them it would double the work. */
const detailNames = ['q', 'not', 'field', 'where'];
const screenful = 30;
const laterPageRows = 500;

const isGrouped = () => current().params.has('kinds') && !liveSpan();
const toggleKinds = () => update({ kinds: isGrouped() ? null : '1', live: null });
export const toggleLive = () => update({ live: liveSpan() ? null : '15m' });

export class Explorer {
  notices = new Notices();
  histogram = h('section', { class: 'card histogram', 'aria-label': 'Histogram' });
  list = h('section', { class: 'card list', 'aria-label': 'Records' });

  #level = select('Level', levelChoices, (level) => update({ level: level || null }));
  #range = rangePicker('Latest day');
  #live = h('button', { type: 'button', class: 'button live', onclick: toggleLive }, icon('live'), h('span', 'optional', 'Live'));
  #kinds = h(
    'button',
    { type: 'button', class: 'button', title: 'Group by kind of message', onclick: toggleKinds },
    icon('kinds'),
    h('span', 'optional', 'Kinds'),
  );
  #downloads = downloads(['csv', 'json', 'raw'], () => this.#query, this.notices);
  controls = h('div', 'controls', this.#level, this.#range.element, this.#live, this.#kinds, this.#downloads.element);

  #counting = new Loader(this.histogram, this.notices);
  #listing = new Loader(this.list, this.notices);
  #following = new AbortController();
  /** @type {Promise<Params>} */
  #query = Promise.resolve({});
  #options;

  /** @param {{marks?: () => number[], blames?: boolean, onCount?: (histogram: Histogram) => void, refreshed?: Loader[]}} options */
  constructor(options) {
    this.#options = options;
  }

  /** @param {Params} filters all but the level and the range */
  show(filters) {
    const { params } = current();
    const isLive = !!liveSpan();
    this.#level.value = params.get('level')?.toLowerCase() ?? '';
    this.#live.ariaPressed = String(isLive);
    this.#kinds.ariaPressed = String(isGrouped());
    this.#range.show();
    markOpenRow(this.list);

    const all = { ...filters, ...pick(['level']), ...common() };
    const key = [all, pick(rangeNames)];
    /** @type {Promise<Params> | undefined} */
    let resolving;
    // The list and the histogram share one range. After a failure, either may ask for it again.
    const query = () => {
      resolving ??= resolveRange({ stream: filters.stream, device: filters.device }).then((range) => ({ ...all, ...range }));
      resolving.catch(() => {
        resolving = undefined;
      });
      this.#query = resolving;
      return resolving;
    };
    const count = async (/** @type {AbortSignal} */ signal) => {
      const histogram = await showHistogram(this.histogram, await query(), signal, this.#options);
      this.#options.onCount?.(histogram);
      return histogram;
    };
    this.#listing.load([key, isGrouped()], async (signal) => {
      this.leave();
      if (isGrouped()) return showKinds(this.list, await query(), signal);
      return isLive ? this.#follow(await query(), signal) : this.#showRows(await query(), signal);
    });
    this.#counting.load(key, count);
  }

  leave() {
    this.#following.abort();
    this.#downloads.clear();
    this.notices.set(this, []);
  }

  /**
   * @param {Params} query
   * @param {AbortSignal} signal
   */
  async #showRows(query, signal) {
    if (!detailNames.some((name) => query[name])) {
      /** @type {List} */
      const outline = await get('page/rows', { ...query, meta: 'true', limit: screenful }, signal);
      fill(this.list, new RowList('Records', outline.rows).element);
      this.list.dataset.state = 'filling';
    }
    /** @type {List} */
    const page = await get('page/rows', query, signal);
    const list = new RowList('Records', page.rows);
    const older = endless('Show older records', page.next, async (cursor, signal) => {
      /** @type {List} */
      const next = await get('page/rows', { ...query, cursor, limit: laterPageRows }, signal);
      list.append(next.rows);
      return next;
    });
    fill(this.list, page.rows.length ? [list.element, older] : nothingFound(query, page));
    return page;
  }

  /**
   * @param {Params} query
   * @param {AbortSignal} signal lasts until the list is loaded anew
   */
  async #follow(query, signal) {
    this.#following = new AbortController();
    const { signal: following } = this.#following;
    signal.addEventListener('abort', () => following.aborted || this.leave());
    const live = new LiveList(query, {
      say: (notices) => this.notices.set(this, notices),
      refresh: (afterBreak) => {
        for (const loader of [this.#counting, ...(this.#options.refreshed ?? [])]) loader.refresh(afterBreak);
      },
    });
    const page = await live.start(following);
    fill(this.list, live.content);
    return page;
  }
}

/**
 * @param {Params} query
 * @param {Answer} answer
 */
function nothingFound(query, { gaps }) {
  const title = gaps ? 'Nothing matches among the records that were read' : 'No records match';
  // Messages are full of things like "channel=1", which a search takes for a field.
  const { field = [], q = [] } = pick(['field', 'q']);
  const asText =
    field.length > 0 && h('a', { href: linkWith({ field: null, q: [...q, ...field] }) }, `Look for the text ${field.join(' and ')}`);
  if (query.since || query.until) {
    const wider = h('a', { class: 'button', href: linkWith({ since: 'all', until: null }) }, 'Search all time');
    return empty(`${title} in this range`, wider, asText);
  }
  if (gaps || chipNames.some((name) => query[name])) return empty(title, asText);
  if (session.isHub) return empty('No gateway has records yet');
  const server = new URL('.', location.href).href.slice(0, -1);
  return empty('No records yet', h('p', {}, 'Send some, then refresh:'), h('code', {}, `edgelog ingest --server ${server} device.log`));
}
