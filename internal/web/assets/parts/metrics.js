// Charts of a device's numeric fields.

import { current, update } from '../lib/address.js';
import { get } from '../lib/api.js';
import { fill, h, iconButton, select } from '../lib/dom.js';
import { common, fieldPath, ofDevice, sqlName, sqlText } from '../lib/filters.js';
import { iso, number, second } from '../lib/format.js';
import { lineChart } from './chart.js';
import { gapsOf } from './notices.js';
import { zoomTo } from './range.js';

/** On a phone the charts are one above the other, with the records below. */
const shownAtFirst = innerWidth < 760 ? 3 : 6;

/** @typedef {Pick<Histogram, 'since' | 'until' | 'step'>} Span */

/**
 * @param {string} device
 * @param {Name} metric
 * @param {Span} span
 */
function statement(device, { name, stream }, { since, until, step }) {
  const column = sqlName(fieldPath(name));
  return `SELECT time_bucket('${Math.ceil(step / second)}s', ts) AS t, avg(${column}), max(${column}), min(${column}), last(${column})
    FROM ${sqlName(stream)} WHERE device = ${sqlText(device)} AND ts >= '${iso(since)}' AND ts < '${iso(until)}' GROUP BY 1 ORDER BY 1`;
}

/**
 * @param {HTMLElement} element
 * @param {string} device
 * @param {Span} span
 * @param {() => number[]} marks
 * @param {AbortSignal} signal
 */
export async function showMetrics(element, device, span, marks, signal) {
  /** @type {Name[]} */
  let names = await get('page/names', { ...ofDevice(device), since: iso(span.since), until: iso(span.until) }, signal);
  if (!names.length) names = await get('page/names', ofDevice(device), signal); // the range is empty, or in the cold tier
  const numeric = names.filter(({ number }) => number);
  const { params } = current();
  // Fields that vary are likelier to be measurements than settings or codes.
  const liveliest = numeric.toSorted((a, b) => b.values.length - a.values.length).slice(0, shownAtFirst);
  const shown = params.has('metric') ? params.getAll('metric').flatMap((name) => numeric.find((n) => n.name === name) ?? []) : liveliest;
  const chosen = shown.map(({ name }) => name);
  /** @type {Table[]} */
  const tables = await Promise.all(shown.map((metric) => get('sql', { q: statement(device, metric, span), ...common() }, signal)));

  const charts = shown.map(({ name }, i) => {
    const remove = iconButton('close', `Remove the chart of ${name}`, () => update({ metric: ['', ...chosen.filter((n) => n !== name)] }));
    return metricCard(name, tables[i], span, marks, remove);
  });
  const others = numeric.filter((metric) => !shown.includes(metric)).map(({ name }) => [name, name]);
  const add = select('Add a chart', [['', 'Add a chart…'], ...others], (name) => update({ metric: [...chosen, name] }));
  fill(element, numeric.length > 0 && [h('header', {}, h('h2', {}, 'Metrics'), others.length > 0 && add), h('div', 'grid', charts)]);
  return gapsOf(tables);
}

/**
 * @param {string} name
 * @param {Table} table
 * @param {Span} span
 * @param {() => number[]} marks
 * @param {HTMLElement} remove
 */
function metricCard(name, table, { since, until }, marks, remove) {
  const rows = table.rows.filter((row) => typeof row[1] === 'number');
  const times = rows.map((row) => Math.max(since, Date.parse(String(row[0]))));
  const [mean, most, least] = ['mean', 'highest', 'lowest'].map((label, i) => ({
    name: label,
    colour: i ? 'band' : 'series-0',
    values: rows.map((row) => (typeof row[i + 1] === 'number' ? Number(row[i + 1]) : null)),
  }));
  const latest = rows.at(-1)?.[4];
  return h(
    'section',
    { class: 'card metric', 'aria-label': name },
    h(
      'header',
      {},
      h('h3', 'value', name),
      typeof latest === 'number' && h('b', { title: 'The last in this range' }, number(latest)),
      remove,
    ),
    rows.length
      ? lineChart({ label: name, since, until, times, marks, zoom: zoomTo }, [mean], [most, least])
      : h('p', 'hint', 'No values in this range.'),
  );
}
