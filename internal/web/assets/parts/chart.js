// Charts over time, drawn by uPlot.

import { h } from '../lib/dom.js';
import { bytes, clock, date, day, moment, number, shortNumber } from '../lib/format.js';
import { zone } from '../lib/zone.js';
import { probe } from './probe.js';

/**
 * @typedef {object} Frame what all charts have
 * @property {string} label for screen readers
 * @property {number} since
 * @property {number} until
 * @property {number[]} times of each point, or of the start of each bar
 * @property {number} [step] the width of a bar
 * @property {boolean} [isBytes]
 * @property {(since: number, until: number) => void} [zoom]
 * @property {() => number[]} [marks] times to draw a line at
 */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} colour the name of a CSS variable
 * @property {(number | null)[]} values
 */

/** @type {Set<uPlot>} */
const plots = new Set();

/** Draws all charts again, in the present colours and with the present marks. */
export function redrawCharts() {
  for (const plot of plots) plot.redraw(false);
}

/** @param {number} time */
const tzDate = (time) => uPlot.tzDate(new Date(time), zone);

/** @param {string} name */
const colour = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/**
 * @param {Frame} frame
 * @param {boolean} isCount
 * @returns {uPlot.Axis[]}
 */
function axes({ isBytes }, isCount) {
  const base = { stroke: colour('faint'), font: '11px system-ui, sans-serif', ticks: { show: false }, gap: 6 };
  /** @type {uPlot.Axis.Values} */
  const times = (_plot, splits, _axis, _space, step) =>
    splits.map((t) => (step >= day || clock(t, 1) === '00:00:00.000' ? date(t) : clock(t, step)));
  /** @type {uPlot.Axis.Values} */
  const values = (_plot, splits) => {
    const short = splits.map(isBytes ? bytes : shortNumber);
    return new Set(short).size === short.length ? short : splits.map(number);
  };
  /** @type {uPlot.Axis.Size} */
  const size = (_plot, labels) => 12 + 6.5 * Math.max(3, ...(labels ?? []).map((label) => label.length));
  const wholeSteps = Array.from({ length: 48 }, (_, i) => (isBytes ? 2 ** i : [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3)));
  return [
    { ...base, size: 24, space: 80, grid: { show: false }, values: times },
    { ...base, size, space: 28, grid: { stroke: colour('line'), width: 1 }, values, ...(isCount && { incrs: wholeSteps }) },
  ];
}

/**
 * @param {uPlot} plot
 * @param {number[]} times
 */
function drawMarks(plot, times) {
  const { ctx, bbox } = plot;
  const unit = devicePixelRatio;
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = colour('mark')();
  ctx.lineWidth = unit;
  ctx.setLineDash([3 * unit, 3 * unit]);
  for (const x of times.map((time) => plot.valToPos(time, 'x', true)).filter((x) => x >= bbox.left && x <= bbox.left + bbox.width)) {
    ctx.stroke(new Path2D(`M${x} ${bbox.top}v${bbox.height}`));
    ctx.fill(new Path2D(`M${x} ${bbox.top + unit}l${4 * unit} ${-7 * unit}h${-8 * unit}z`));
  }
  ctx.restore();
}

/**
 * The element draws itself when it has a size, and frees its plot when it leaves the page.
 * @param {Frame} frame
 * @param {Series[]} described the series that the tooltip lists
 * @param {Pick<uPlot.Options, 'series' | 'bands'>} options
 * @param {(number | null)[][]} columns
 */
function chart(frame, described, options, columns) {
  const host = h('div', { class: 'chart', role: 'group', 'aria-label': frame.label, tabindex: 0 });
  const { times, step = 0 } = frame;
  const format = frame.isBytes ? bytes : number;
  /** @param {number} i */
  const describe = (i) => [
    h('strong', {}, step >= day ? date(times[i] + day / 2) : moment(times[i], step || undefined)),
    ...described.flatMap(({ name, colour, values }) => {
      const value = values[i];
      return value === null || (step && !value) ? [] : h('div', {}, swatch(colour), h('span', {}, name), h('b', {}, format(value)));
    }),
  ];
  /** @type {uPlot | undefined} */
  let plot;
  const observer = new ResizeObserver(() => {
    const size = { width: host.clientWidth, height: host.clientHeight };
    if (plot && !host.isConnected) {
      plots.delete(plot);
      plot.destroy();
      observer.disconnect();
    } else if (plot && size.width) {
      plot.setSize(size);
    } else if (size.width) {
      /** @type {uPlot.Scales} */
      const scales = { x: { range: [frame.since, frame.until] }, y: step ? { range: (_plot, _min, max) => [0, (max || 1) * 1.05] } : {} };
      const hooks = { draw: [(/** @type {uPlot} */ drawn) => drawMarks(drawn, frame.marks?.() ?? [])] };
      const bare = { legend: { show: false }, cursor: { show: false }, ms: /** @type {const} */ (1), tzDate };
      const all = { ...options, ...size, ...bare, scales, hooks, axes: axes(frame, step > 0) };
      plot = new uPlot({ ...all, padding: [10, 20, 0, 0] }, [times.map((time) => time + step / 2), ...columns], host);
      plots.add(plot);
      probe(host, plot, frame, describe);
    }
  });
  observer.observe(host);
  return host;
}

/** @param {string} colour */
export function swatch(colour) {
  const element = h('i', 'swatch');
  element.style.background = `var(--${colour})`;
  return element;
}

/**
 * Stacked bars, with the first series at the bottom.
 * @param {Frame & {step: number}} frame
 * @param {Series[]} series
 */
export function barChart(frame, series) {
  let tops = frame.times.map(() => 0);
  const columns = series.map(({ values }) => {
    tops = tops.map((top, i) => top + (values[i] ?? 0));
    return tops.map((top, i) => (values[i] ? top : null));
  });
  const paths = uPlot.paths.bars?.({ size: [0.94], gap: 1 });
  const drawn = series.map((one) => ({ paths, fill: colour(one.colour), width: 0, points: { show: false } }));
  return chart(frame, series.toReversed(), { series: [{}, ...drawn.toReversed()] }, columns.toReversed());
}

/**
 * @param {Frame} frame
 * @param {Series[]} series
 * @param {[Series, Series]} [band] the highest and lowest values around the only series
 */
export function lineChart(frame, series, band) {
  /** @type {uPlot.Series[]} */
  const lines = series.map((one) => {
    const points = { show: one.values.filter((value) => value !== null).length < 30, size: 5, fill: colour(one.colour) };
    return { stroke: colour(one.colour), width: 1.5, spanGaps: true, points };
  });
  const edges = (band ?? []).map(() => ({ stroke: 'transparent', spanGaps: true, points: { show: false } }));
  /** @type {uPlot.Band[]} */
  const bands = band ? [{ series: [2, 3], fill: colour('band') }] : [];
  const all = [...series, ...(band ?? [])];
  const columns = all.map(({ values }) => values);
  return chart(frame, all, { series: [{}, ...lines, ...edges], bands }, columns);
}
