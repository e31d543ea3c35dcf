// Charts of a device's numeric fields.

import { current, update } from '../lib/address.js';
import { get } from '../lib/api.js';
import { fill, h, iconButton, select } from '../lib/dom.js';
import { common, fieldPath, sqlName, sqlText } from '../lib/filters.js';
import { iso, reading, second } from '../lib/format.js';
import { legend, lineChart } from './chart.js';
import { gapsOf } from './notices.js';
import { zoomTo } from './range.js';

/** On a phone the charts are one above the other, with the records below. */
const shownAtFirst = innerWidth < 760 ? 3 : 6;
const kindNames = { measurement: 'Measurements', steady: 'Hardly changing', earlier: 'No longer reported', counter: 'Counters and times' };

/** @typedef {Pick<Histogram, 'since' | 'until' | 'step'>} Span */

/**
 * @param {string} device
 * @param {string} name
 * @param {string} stream
 * @param {Span} span
 */
function statement(device, name, stream, { since, until, step }) {
  const column = sqlName(fieldPath(name));
  const isDevice = device ? `device = ${sqlText(device)}` : 'device IS NULL';
  return `SELECT time_bucket('${Math.ceil(step / second)}s', ts) AS t, avg(${column}), max(${column}), min(${column}), last(${column})
    FROM ${sqlName(stream)} WHERE ${isDevice} AND ts >= '${iso(since)}' AND ts < '${iso(until)}' GROUP BY 1 ORDER BY 1`;
}

export class MetricCharts {
  element = h('div', 'metrics');
  /** @type {Map<string, string[]>} each device's charts where the address names none, kept so that they stay as they are */
  #defaults = new Map();
  #marks;

  /** @param {() => number[]} marks */
  constructor(marks) {
    this.#marks = marks;
  }

  /**
   * @param {string} device
   * @param {import('../lib/api.js').Params} scope the filters for its records
   * @param {Span} span
   * @param {AbortSignal} signal
   */
  async show(device, scope, span, signal) {
    /** @type {Metrics} */
    const found = await get('page/metrics', { ...common(), ...scope, since: iso(span.since), until: iso(span.until) }, signal);
    const chosen = this.#chosen(device, found.metrics);
    /** @type {Table[]} */
    const answers = [];
    /** @param {string} name */
    const card = async (name) => {
      const streams = found.metrics.find((metric) => metric.name === name)?.streams ?? [];
      /** @type {(stream: string) => Promise<Table>} */
      const ask = (stream) => get('sql', { q: statement(device, name, stream, span), ...common() }, signal);
      const tables = await Promise.all(streams.map(ask));
      answers.push(...tables);
      const lines = streams.map((stream, i) => ({ stream, rows: tables[i].rows.filter((row) => typeof row[1] === 'number') }));
      const remove = iconButton('close', `Remove the chart of ${name}`, () =>
        update({ metric: ['', ...chosen.filter((n) => n !== name)] }),
      );
      return metricCard(
        name,
        lines.filter(({ rows }) => rows.length),
        span,
        this.#marks,
        remove,
      );
    };
    const cards = await Promise.all(chosen.map(card));
    const others = found.metrics.filter(({ name }) => !chosen.includes(name));
    const header = h('header', {}, h('h2', {}, 'Metrics'), others.length > 0 && adder(others, chosen));
    fill(this.element, cards.length + others.length > 0 && [header, h('div', 'grid', cards)]);
    return gapsOf([found, ...answers]);
  }

  /**
   * @param {string} device
   * @param {Metric[]} metrics
   */
  #chosen(device, metrics) {
    const { params } = current();
    if (params.has('metric')) return params.getAll('metric').filter(Boolean);
    const kinds = [['measurement', 'steady'], ['earlier'], ['counter']];
    const best = kinds.map((wanted) => metrics.filter(({ kind }) => wanted.includes(kind))).find((some) => some.length) ?? [];
    if (!this.#defaults.get(device)?.length)
      this.#defaults.set(
        device,
        best.slice(0, shownAtFirst).map(({ name }) => name),
      );
    return this.#defaults.get(device) ?? [];
  }
}

/**
 * @param {Metric[]} others
 * @param {string[]} chosen
 */
function adder(others, chosen) {
  const element = select('Add a chart', [['', 'Add a chart…']], (name) => update({ metric: [...chosen, name] }));
  for (const [kind, label] of Object.entries(kindNames)) {
    const options = others.filter((metric) => metric.kind === kind).map(({ name }) => h('option', { value: name }, name));
    if (options.length) element.append(h('optgroup', { label }, options));
  }
  return element;
}

/**
 * Each stream that has the field is a line. The one with the most points also has its highest and lowest values.
 * @param {string} name
 * @param {{stream: string, rows: unknown[][]}[]} lines
 * @param {Span} span
 * @param {() => number[]} marks
 * @param {HTMLElement} remove
 */
function metricCard(name, lines, { since, until, step }, marks, remove) {
  lines.sort((a, b) => b.rows.length - a.rows.length);
  const timeOf = (/** @type {unknown[]} */ row) => Math.max(since, Date.parse(String(row[0])));
  const times = [...new Set(lines.flatMap(({ rows }) => rows.map(timeOf)))].sort((a, b) => a - b);
  /** @type {(rows: unknown[][], column: number, name: string, colour: string) => import('./chart.js').Series} */
  const series = (rows, column, name, colour) => {
    const byTime = new Map(rows.map((row) => [timeOf(row), Number(row[column])]));
    return { name, colour, values: times.map((time) => byTime.get(time)) };
  };
  const means = lines.map(({ stream, rows }, i) => series(rows, 1, lines.length > 1 ? stream : 'mean', `series-${i % 8}`));
  const main = lines[0]?.rows ?? [];
  const latest = [main.at(-1)?.[4]].flat().filter((value) => typeof value === 'number');
  const frame = { label: name, since, until, times, spacing: Math.max(step, second), marks, zoom: zoomTo };
  return h(
    'section',
    { class: 'card metric', 'aria-label': name },
    h(
      'header',
      {},
      h('h3', 'value', name),
      latest.length > 0 && h('b', { class: 'value', title: 'The last in this range' }, latest.map(reading).join(', ')),
      remove,
    ),
    main.length
      ? lineChart(frame, means, [series(main, 2, 'highest', 'band'), series(main, 3, 'lowest', 'band')])
      : h('p', 'hint', 'No values in this range.'),
    means.length > 1 && legend(means),
  );
}
