// Saving an answer as a file.

import { request } from './api.js';
import { plain } from './format.js';

/** The file is put together in the browser's memory. */
export const maxDownload = 100_000;

/**
 * Splits a reply into its records and its ending. Frames carry both in any format, while a plain
 * reply would tell of its gaps in trailers, which a page cannot read.
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
function readFrames(bytes) {
  const parts = [];
  let records = 0;
  for (let at = 0, lineEnd = bytes.indexOf(10); lineEnd >= 0; lineEnd = bytes.indexOf(10, at)) {
    /** @type {{bytes?: number, records?: number, end?: Answer}} */
    const frame = JSON.parse(new TextDecoder().decode(bytes.subarray(at, lineEnd)));
    at = lineEnd + 1 + (frame.bytes ?? 0);
    parts.push(bytes.subarray(lineEnd + 1, at));
    records += frame.records ?? 0;
    if (frame.end) return { parts, records, end: frame.end };
  }
  throw new Error('the download broke off, so nothing was saved');
}

/**
 * @param {string} name
 * @param {BlobPart[]} parts
 */
export function save(name, parts) {
  const anchor = document.createElement('a');
  // Without a byte order mark, spreadsheets take a CSV file for the machine's legacy encoding.
  const mark = name.endsWith('.csv') ? '\ufeff' : '';
  anchor.href = URL.createObjectURL(new Blob([mark, ...parts], { type: 'application/octet-stream' }));
  anchor.download = name;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

/**
 * Saves the newest records of a query.
 * @param {import('./api.js').Params} params
 * @param {string} name
 * @param {AbortSignal} signal
 */
export async function download(params, name, signal) {
  const response = await request('query', { ...params, limit: maxDownload }, signal, {
    headers: { Accept: 'application/vnd.edgelog.frames' },
  });
  const { parts, records, end } = readFrames(new Uint8Array(await response.arrayBuffer()));
  save(name, parts);
  return { ...end, records };
}

/**
 * A table as CSV. A text that a spreadsheet would run gets a leading quote, as in the server's CSV.
 * @param {unknown[][]} rows
 */
export function csv(rows) {
  /** @param {unknown} value */
  const cell = (value) => {
    const text = typeof value === 'string' && /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : plain(value ?? '');
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return rows.map((row) => `${row.map(cell).join(',')}\n`).join('');
}
