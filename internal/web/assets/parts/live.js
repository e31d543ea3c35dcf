// The list of records while it follows new ones.

import { linkWith } from '../lib/address.js';
import { get } from '../lib/api.js';
import { arrivals } from '../lib/arrivals.js';
import { fill, h } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { failure, noticesOf } from './notices.js';
import { RowList } from './rows.js';

/** @typedef {import('./notices.js').Notice} Notice */

const keptRows = 2000;
const keptGaps = 5;
/** How often the rest of the screen is asked again while records arrive, and while none do. */
const [busyRefresh, quietRefresh] = [5000, 20_000];

export class LiveList {
  #list = new RowList('Records');
  #state = h('p', 'following');
  #unlisted = h('p', { class: 'unlisted hint', hidden: true });
  content = [this.#state, this.#list.element, this.#unlisted];

  /** @type {Set<string>} the places of the first rows, which may come again as arrivals */
  #known = new Set();
  /** @type {Gap[]} */
  #gaps = [];
  #dropped = 0;
  #hasOlder = false;
  #isInterrupted = false;
  #isStale = false;
  #refreshedAt = performance.now();
  #query;
  #listener;

  /**
   * @param {import('../lib/api.js').Params} query
   * @param {{say: (notices: Notice[]) => void, refresh: (afterBreak: boolean) => void}} listener
   */
  constructor(query, listener) {
    this.#query = query;
    this.#listener = listener;
  }

  /**
   * Resolves once the range's newest records are listed, and follows until the signal.
   * @param {AbortSignal} signal
   */
  async start(signal) {
    // With the bookmark taken first, no record can slip in between the list and the arrivals.
    const batches = arrivals(this.#query, signal);
    let first = (await batches.next()).value;
    for (; first instanceof Error; first = (await batches.next()).value) this.#interrupt(first);
    /** @type {List} */
    const page = await get('page/rows', this.#query, signal);
    this.#list.append(page.rows);
    this.#known = new Set(page.rows.map(({ place }) => place));
    this.#hasOlder = !!page.next;
    this.#take(first);
    this.#follow(batches, signal);
    return page;
  }

  /**
   * @param {AsyncGenerator<Arrivals | Error>} batches
   * @param {AbortSignal} signal
   */
  async #follow(batches, signal) {
    try {
      for await (const batch of batches) {
        if (signal.aborted) return;
        if (batch instanceof Error) this.#interrupt(batch);
        else this.#take(batch);
      }
    } catch (error) {
      this.#show(false, 'Not following');
      this.#listener.say([failure(error)]);
    }
  }

  /** @param {Error} cause */
  #interrupt(cause) {
    this.#isInterrupted = true;
    this.#show(false, 'Interrupted, so newer records are missing');
    this.#listener.say([{ ...failure(cause), kind: 'incomplete', title: 'Live records are interrupted. Trying again.' }]);
  }

  /** @param {Arrivals} batch */
  #take({ rows, skipped = 0, since, gaps = [] }) {
    const start = Date.parse(since);
    const fresh = rows.filter(({ place }) => !this.#known.has(place));
    this.#list.prepend(fresh.reverse().map((row) => ({ ...row, isLate: Date.parse(row.ts) < start })));
    this.#dropped += skipped + this.#list.trim(keptRows);
    this.#isStale ||= fresh.length > 0;
    this.#gaps = [...new Map([...this.#gaps, ...gaps].map((gap) => [gap.message, gap])).values()].slice(-keptGaps);

    if (this.#isInterrupted || performance.now() - this.#refreshedAt >= (this.#isStale ? busyRefresh : quietRefresh)) {
      this.#list.removeBefore(start);
      this.#listener.refresh(this.#isInterrupted);
      this.#refreshedAt = performance.now();
      this.#isInterrupted = this.#isStale = false;
    }
    const late = this.#list.element.querySelectorAll('.late').length;
    const caveats = [
      late > 0 && `${count(late, 'record')} marked late arrived with a time before this range, so the count and Download leave them out.`,
      this.#dropped > 0 && `To keep up, the list has let go of ${count(this.#dropped, 'earlier record')}.`,
    ];
    this.#show(true, ['Following new records, in order of arrival.', ...caveats].filter(Boolean).join(' '));
    this.#listener.say(noticesOf({ gaps: this.#gaps }));
    if (this.#unlisted.hidden && (this.#hasOlder || this.#dropped > 0)) {
      this.#unlisted.hidden = false;
      fill(
        this.#unlisted,
        h('a', { href: linkWith({ live: null, since: this.#query.since, until: null }) }, 'Stop, and list the whole range'),
      );
    }
  }

  /**
   * @param {boolean} isFollowing
   * @param {string} text
   */
  #show(isFollowing, text) {
    this.#state.classList.toggle('interrupted', !isFollowing);
    if (this.#state.textContent !== text) fill(this.#state, text);
  }
}
