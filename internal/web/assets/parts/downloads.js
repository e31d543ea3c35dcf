// The menu that saves a search or a view as a file.

import { h, icon } from '../lib/dom.js';
import { download, maxDownload } from '../lib/download.js';
import { count, number } from '../lib/format.js';
import { zone } from '../lib/zone.js';
import { Loader } from './loader.js';
import { menu, menuItem } from './menu.js';

/** @type {Record<string, [label: string, extension: string]>} */
const formats = { csv: ['CSV, for a spreadsheet', 'csv'], json: ['JSON lines, in UTC', 'jsonl'], raw: ['As they were sent', 'log'] };

/**
 * @param {string[]} outputs
 * @param {(signal: AbortSignal) => Promise<import('../lib/api.js').Params>} query
 * @param {import('./notices.js').Notices} notices
 */
export function downloads(outputs, query, notices) {
  const loader = new Loader(h('div'), notices);
  /** @param {string} output */
  const start = (output) =>
    loader.load(performance.now(), async (signal) => {
      const { records, next, gaps } = await download(
        { ...(await query(signal)), output, zoned: 'true' },
        `edgelog.${formats[output][1]}`,
        signal,
      );
      const saved = count(records, 'record');
      return { gaps, notes: [next ? `saved only the newest ${saved}: narrow the search, or use edgelog export` : `saved ${saved}`] };
    });
  const items = outputs.map((output) => menuItem(formats[output][0], () => start(output)));
  const hint = h('p', 'hint', `Up to ${number(maxDownload)} records, newest first. CSV has times in ${zone}.`);
  return { element: menu([icon('download'), h('span', 'optional', 'Download')], items, hint), clear: () => loader.clear() };
}
