// Asking for the records that have arrived, again and again.

import { pieces, Refusal, request } from './api.js';

const askEvery = 1000;
/** The server answers or sends a line every second, so a longer silence is a connection that has stalled. */
const stalledAfter = 10_000;

/** @param {Response} response */
async function* lines(response) {
  let rest = '';
  for await (const piece of pieces(response)) {
    const whole = (rest + piece).split('\n');
    rest = whole.pop() ?? '';
    for (const line of whole) yield/** @type {Arrivals} */ (JSON.parse(line));
  }
}

/**
 * Yields each batch, or the cause of an interruption, until the signal. It resumes from its bookmark, and pauses in a hidden tab.
 * @param {import('./api.js').Params} filters
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Arrivals | Error>}
 */
export async function* arrivals(filters, signal) {
  let bookmark = '';
  while (!signal.aborted) {
    const attempt = new AbortController();
    const end = () => attempt.abort();
    let watchdog = setTimeout(end, stalledAfter);
    signal.addEventListener('abort', end);
    try {
      for await (const batch of lines(await request('page/tail', filters, attempt.signal, { headers: { 'Last-Event-ID': bookmark } }))) {
        clearTimeout(watchdog);
        bookmark = batch.next ?? bookmark;
        if (bookmark) yield batch;
        if (document.hidden) break;
        watchdog = setTimeout(end, stalledAfter);
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Error) || (error instanceof Refusal && error.status < 429)) throw error;
      yield attempt.signal.aborted ? new Error('the gateway has stopped answering') : error;
    } finally {
      clearTimeout(watchdog);
      signal.removeEventListener('abort', end);
    }
    do await new Promise((resume) => setTimeout(resume, askEvery));
    while (document.hidden && !signal.aborted);
  }
}
