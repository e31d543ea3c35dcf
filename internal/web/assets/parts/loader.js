// Running the requests of one part of a screen.

import { session } from '../lib/api.js';
import { button, h, takeFocus } from '../lib/dom.js';
import { moment } from '../lib/format.js';
import { failure, Notices, noticesOf } from './notices.js';

const slowAfter = 2000;

/** @type {Set<Loader>} */
const running = new Set();
let generation = 0;

/** Ends every request, and makes every answer count as stale. */
export function forgetAll() {
  for (const loader of running) loader.clear();
  generation++;
}

/** @typedef {(signal: AbortSignal) => Promise<Answer | undefined>} Work */

/** A Loader runs one piece of work at a time, and says when it is slow, fails or lacks something. */
export class Loader {
  #key = '';
  #abort = new AbortController();
  /** @type {Work | undefined} */
  #work;

  /**
   * @param {HTMLElement} element is dimmed while its content is stale, and hidden after a failure
   * @param {Notices} notices
   */
  constructor(element, notices) {
    this.element = element;
    this.notices = notices;
  }

  /**
   * @param {unknown} key the work is skipped if this is the same as last time
   * @param {Work} work
   */
  async load(key, work) {
    const spelled = JSON.stringify([generation, key]);
    if (spelled === this.#key) return;
    this.clear();
    this.#key = spelled;
    this.#work = work;
    this.#abort = new AbortController();
    const { signal } = this.#abort;
    const again = () => {
      this.#key = '';
      this.load(key, work);
    };
    const stop = () => {
      this.#abort.abort();
      this.#work = undefined;
      this.#settle('failed', [{ kind: 'note', title: 'Stopped, so there is no answer.', action: ['Try again', again] }]);
    };
    const advice = session.readsCold ? 'It may be downloading from the cold tier.' : 'A shorter range or one device is quicker.';
    const timer = setTimeout(() => {
      if (!signal.aborted) this.notices.set(this, [{ kind: 'slow', title: 'Still working.', details: [advice], action: ['Stop', stop] }]);
    }, slowAfter);
    running.add(this);
    this.element.dataset.state = 'loading';
    try {
      const answer = await work(signal);
      if (!signal.aborted) this.#settle('done', noticesOf(answer ?? {}));
    } catch (error) {
      if (!signal.aborted) this.#settle('failed', [failure(error, again)]);
    } finally {
      clearTimeout(timer);
    }
  }

  /**
   * Does the work again, with the old answer in view meanwhile. After a failure that answer stays, and is called old.
   * @param {boolean} [restart] even if the work is running, as it may be on a connection that has stalled
   */
  async refresh(restart = false) {
    if (!this.#work || (running.has(this) && !restart)) return;
    this.#abort.abort();
    this.#abort = new AbortController();
    const { signal } = this.#abort;
    running.add(this);
    try {
      const answer = await this.#work(signal);
      if (!signal.aborted) this.#settle('done', noticesOf(answer ?? {}));
    } catch (error) {
      if (signal.aborted) return;
      if (this.element.dataset.state === 'done')
        this.#settle('done', [{ ...failure(error), kind: 'incomplete', title: 'This may be out of date.' }]);
      else this.#settle('failed', [failure(error, () => this.refresh())]);
    }
  }

  /** Aborts the work, and removes its notices. */
  clear() {
    this.#abort.abort();
    this.#key = '';
    this.#work = undefined;
    this.#settle('done', []);
  }

  /**
   * @param {'done' | 'failed'} state
   * @param {import('./notices.js').Notice[]} notices
   */
  #settle(state, notices) {
    running.delete(this);
    this.element.dataset.state = state;
    this.notices.set(this, notices);
  }
}

/**
 * The foot of a list that has more pages.
 * @param {string} label
 * @param {string | undefined} next the cursor, if there is more
 * @param {(cursor: string, signal: AbortSignal) => Promise<Answer>} append adds a page to the list
 */
export function more(label, next, append) {
  const notices = new Notices();
  /** @type {Required<Pick<Answer, 'gaps'>>} */
  const lacking = { gaps: [] };
  const control = button(label, () =>
    loader.load(next, async (signal) => {
      const page = await append(next ?? '', signal);
      next = page.next;
      if (!next && control === document.activeElement) takeFocus(element);
      control.hidden = !next;
      lacking.gaps.push(...(page.gaps ?? []));
      return lacking;
    }),
  );
  const loader = new Loader(control, notices);
  control.hidden = !next;
  const element = h('div', 'more', notices.element, control);
  return element;
}

/** How far below the window a list's foot is when its next page is asked for. */
const lookAhead = '0px 0px 600px';

/**
 * Like more(), but loads the next page by itself when the foot of the list is scrolled near.
 * @param {string} label
 * @param {string | undefined} next
 * @param {(cursor: string, signal: AbortSignal) => Promise<Answer>} append
 */
export function endless(label, next, append) {
  const element = more(label, next, async (cursor, signal) => {
    const page = await append(cursor, signal);
    // Observing it anew tells whether the foot is still near.
    nearness.disconnect();
    if (page.next) nearness.observe(element);
    return page;
  });
  /** @param {IntersectionObserverEntry[]} entries */
  const press = (entries) => entries.at(-1)?.isIntersecting && element.lastElementChild?.dispatchEvent(new Event('click'));
  const nearness = new IntersectionObserver(press, { rootMargin: lookAhead });
  element.classList.add('endless');
  if (next) nearness.observe(element);
  return element;
}

const freshFor = 10_000;

/**
 * Keeps a screen of the present state up to date, until the function that it returns is called.
 * A hub's screens stay as they are, since each question takes from a gateway's uplink.
 * @param {...Loader} loaders
 */
export function keepFresh(...loaders) {
  const isInUse = () => document.hidden || session.isHub || document.querySelector('main details[open]');
  const timer = setInterval(() => isInUse() || loaders.map((loader) => loader.refresh()), freshFor);
  return () => clearInterval(timer);
}

/** Says how old a screen is that keepFresh leaves alone. */
export const askedAt = () =>
  session.isHub &&
  h('p', 'hint footnotes asked', `As of ${moment(Date.now())}. To spare their uplinks, gateways are asked again only when you refresh.`);
