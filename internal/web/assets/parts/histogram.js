// Records over time, by level.

import { pick, update } from '../lib/address.js';
import { get } from '../lib/api.js';
import { fill, h, iconButton } from '../lib/dom.js';
import { levels, rangeNames } from '../lib/filters.js';
import { count, duration, number, period } from '../lib/format.js';
import { barChart, swatch } from './chart.js';
import { deviceLink } from './links.js';
import { zoomTo } from './range.js';

/** The worst are at the bottom, where a rise is easiest to see. */
const stack = [...levels.toReversed(), 'none'];
const pixelsPerBar = 8;
const farFuture = Date.UTC(2200, 0);

/** @param {number[]} values */
const sum = (values) => values.reduce((a, b) => a + b, 0);

/**
 * Counts a query's records, and draws them in an element.
 * @param {HTMLElement} element
 * @param {import('../lib/api.js').Params} query
 * @param {AbortSignal} signal
 * @param {{marks?: () => number[], blames?: boolean}} options
 */
export async function showHistogram(element, query, signal, { marks, blames }) {
  const limit = Math.max(60, Math.round(element.clientWidth / pixelsPerBar));
  /** @type {Histogram} */
  const histogram = await get('page/histogram', { ...query, limit }, signal);
  const { since, until, edges, step, total, later } = histogram;
  const times = edges.slice(0, -1);
  const series = stack
    .filter((level) => histogram.levels[level])
    .map((level) => ({ name: level === 'none' ? 'no level' : level, colour: level, values: histogram.levels[level] }));
  const legend = series.map(({ name, colour: level, values }) => {
    const content = [swatch(level), `${name} `, h('b', {}, number(sum(values)))];
    const onclick = () => update({ level: level === query.level?.toString() ? null : level });
    return level === 'none' ? h('span', {}, content) : h('button', { type: 'button', title: `Only ${level} and worse`, onclick }, content);
  });
  const label = 'Records over time. The arrow keys pick a bar, and Enter zooms in.';
  const chart = barChart({ label, since: edges[0], until: edges[times.length], times, step, zoom: zoomTo, marks }, series);
  chart.id = 'histogram';
  const widen = iconButton('widen', 'Zoom out', () => zoomTo(Math.max(0, 2 * since - until), Math.min(farFuture, 2 * until - since)));
  fill(
    element,
    h(
      'header',
      {},
      h('h2', 'total', count(total, 'record')),
      h('span', 'hint', period(since, until), total > 0 && ` · ${duration(step)} a bar`),
      h('div', 'legend', legend),
      widen,
    ),
    total > 0 && chart,
    blames && histogram.culprits.length > 0 && culprits(histogram),
  );
  const notes = later ? [`the chart leaves out ${count(later, 'record')} stamped ahead of the gateway’s clock`] : [];
  return { ...histogram, notes };
}

/** @param {Histogram} histogram */
function culprits({ culprits, unranked_errors: unranked }) {
  const links = culprits.map((culprit) => deviceLink(culprit, pick(rangeNames), h('b', {}, number(culprit.errors))));
  const caveat = unranked ? h('span', 'hint', `Too many devices to rank them all: ${count(unranked, 'error')} left out.`) : null;
  return h('nav', { class: 'culprits', 'aria-label': 'Most errors' }, h('span', 'hint', 'Most errors'), links, caveat);
}
