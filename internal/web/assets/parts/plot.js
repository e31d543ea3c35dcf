// The chart of an answer to SQL, if it has a shape that one suits.

import { h } from '../lib/dom.js';
import { levels } from '../lib/filters.js';
import { number, plain, second } from '../lib/format.js';
import { bars } from './bars.js';
import { legend, lineChart } from './chart.js';

const maxSeries = 8;
const maxBars = 20;

/** @param {unknown} value */
export const isTime = (value) => typeof value === 'string' && /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(value);

/**
 * A bare number would not say what it is.
 * @param {string} column
 * @param {unknown} value
 */
const labelOf = (column, value) => (typeof value === 'number' ? `${column} ${value}` : plain(value));

/**
 * Lines against a first column of times, or else bars of the first column of numbers. What is grouped by is a label, even if it is a number.
 * @param {Table} table
 */
export function plot({ columns, rows, keys = [] }) {
  const all = columns.map((_, i) => i);
  const holds = (/** @type {number} */ i, /** @type {(value: unknown) => boolean} */ test) =>
    rows.some((row) => test(row[i])) && rows.every((row) => row[i] === null || test(row[i]));
  const numbers = all.slice(1).filter((i) => !keys.includes(i) && holds(i, (value) => typeof value === 'number'));
  if (!numbers.length || rows.length < 2 || columns.includes('received')) return null;
  const labels = all.filter((i) => !numbers.includes(i));
  if (holds(0, isTime)) return lines({ columns, rows: rows.filter((row) => row[0] !== null) }, numbers, labels.slice(1));

  const items = rows.slice(0, maxBars).map((row) => {
    const value = row[numbers[0]];
    return {
      name: labels.map((i) => labelOf(columns[i], row[i])).join(' · '),
      value: Number(value),
      text: value === null ? 'NULL' : number(Number(value)),
    };
  });
  return [h('h2', {}, columns[numbers[0]], rows.length > maxBars && h('span', 'hint', ` in the first ${maxBars} rows`)), bars(items)];
}

/**
 * Each column of numbers, for each mix of the labels, is a series.
 * @param {Table} table
 * @param {number[]} numbers
 * @param {number[]} labels
 */
function lines({ columns, rows }, numbers, labels) {
  const times = [...new Set(rows.map((row) => Date.parse(String(row[0]))))].sort((a, b) => a - b);
  const places = new Map(times.map((time, i) => [time, i]));
  /** @type {Map<string, import('./chart.js').Series>} */
  const byName = new Map();
  let isFull = false;
  for (const row of rows) {
    for (const column of numbers) {
      const name = [
        ...labels.map((i) => labelOf(columns[i], row[i])),
        ...(numbers.length > 1 || !labels.length ? [columns[column]] : []),
      ].join(' · ');
      if (!byName.has(name) && byName.size < maxSeries) {
        byName.set(name, { name, colour: levels.includes(name) ? name : `series-${byName.size}`, values: times.map(() => undefined) });
      }
      const series = byName.get(name);
      const place = places.get(Date.parse(String(row[0]))) ?? 0;
      if (series?.values[place] !== undefined)
        return h('p', 'hint', 'No chart is drawn, since several rows have the same time and labels.');
      if (series) series.values[place] = /** @type {number | null} */ (row[column]);
      else isFull = true;
    }
  }
  const series = [...byName.values()];

  const spacing = times.slice(1).reduce((least, time, i) => Math.min(least, time - times[i]), Number.POSITIVE_INFINITY);
  const frame = {
    label: 'Chart of the answer',
    spacing,
    since: times[0],
    until: Math.max(times[times.length - 1], times[0] + second),
    times,
  };
  return [legend(series, isFull && h('span', 'hint', `Only the first ${maxSeries} series are drawn.`)), lineChart(frame, series)];
}
