// Following new records as they arrive.

import { pieces, Refusal, request } from '../lib/api.js';
import { failure, noticesOf } from './notices.js';
import { rowElement } from './rows.js';

const keptRows = 300;
const paintEvery = 200;
const retryAfter = 2000;

/** @param {Response} response */
async function* batches(response) {
  let rest = '';
  for await (const piece of pieces(response)) {
    const lines = (rest + piece).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) yield/** @type {List} */ (JSON.parse(line));
  }
}

/**
 * Puts each new record on top of a list until the signal, and goes on where it was after a break.
 * @param {HTMLElement} list
 * @param {import('../lib/api.js').Params} filters
 * @param {AbortSignal} signal
 * @param {(notices: import('./notices.js').Notice[]) => void} say
 * @param {() => void} onRows
 */
export async function follow(list, filters, signal, say, onRows) {
  /** @type {Row[]} */
  let waiting = [];
  /** @type {Gap[]} */
  let gaps = [];
  let bookmark = '';
  const painter = setInterval(() => {
    if (!waiting.length || signal.aborted) return;
    list.prepend(...waiting.reverse().map(rowElement));
    waiting = [];
    while (list.children.length > keptRows) list.lastElementChild?.remove();
    onRows();
  }, paintEvery);
  signal.addEventListener('abort', () => clearInterval(painter));

  while (!signal.aborted) {
    try {
      const response = await request('page/tail', { ...filters, limit: 50 }, signal, { 'Last-Event-ID': bookmark });
      say(noticesOf({ gaps }));
      for await (const batch of batches(response)) {
        waiting = [...waiting, ...batch.rows].slice(-keptRows);
        bookmark = batch.next ?? '';
        if (!batch.gaps) continue;
        gaps = [...gaps, ...batch.gaps].slice(-5);
        say(noticesOf({ gaps }));
      }
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Refusal && error.status < 429) return say([failure(error)]);
      say([{ ...failure(error), kind: 'incomplete', title: 'Live records are interrupted. Trying again.' }]);
    }
    await new Promise((resume) => setTimeout(resume, retryAfter));
  }
}
