// Charts over time, drawn by uPlot.

import { h } from '../lib/dom.js';
import { bytes, clock, date, day, moment, reading, shortNumber } from '../lib/format.js';
import { zone } from '../lib/zone.js';
import { probe } from './probe.js';

/**
 * @typedef {object} Frame what all charts have
 * @property {string} label for screen readers
 * @property {number} since
 * @property {number} until
 * @property {number[]} times of each point, or of the start of each bar
 * @property {number} [step] the width of a bar
 * @property {number} [spacing] the least time between two points of a line
 * @property {boolean} [isBytes]
 * @property {(since: number, until: number) => void} [zoom]
 * @property {() => number[]} [marks] times to draw a line at
 */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} colour the name of a CSS variable
 * @property {(number | null | undefined)[]} values a null breaks a line, while undefined is another series’ point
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
  const values = (_plot, splits, _axis, _space, step) => {
    if (isBytes) return splits.map(bytes);
    if (step >= 1 && splits.every((split) => Number(split.toPrecision(3)) === split)) return splits.map(shortNumber);
    const digits = Math.min(20, Math.max(0, Math.ceil(-Math.log10(step))) + (/25/.test(String(step)) && step < 10 ? 1 : 0));
    return splits.map((split) => split.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits }));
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
 * @param {Series['values'][]} columns
 */
function chart(frame, described, options, columns) {
  const host = h('div', { class: 'chart', role: 'group', 'aria-label': frame.label, tabindex: 0 });
  const { times, step = 0 } = frame;
  const format = frame.isBytes ? bytes : reading;
  /** @param {number} i */
  const describe = (i) => [
    h('strong', {}, step >= day ? date(times[i] + day / 2) : moment(times[i], step || undefined)),
    ...described.flatMap(({ name, colour, values }) => {
      const value = values[i];
      return typeof value !== 'number' || (step && !value)
        ? []
        : h('div', {}, swatch(colour), h('span', {}, name), h('b', {}, format(value)));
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
 * @param {Series[]} series
 * @param {import('../lib/dom.js').Child} [remark]
 */
export function legend(series, remark) {
  return h('div', 'legend', ...series.map(({ name, colour }) => h('span', {}, swatch(colour), name)), remark);
}

/** A line is broken where its points are this many times further apart than they usually are. */
const longestPause = 3;

/**
 * Splits the points of a series into the runs that a line may join.
 * @param {Frame} frame
 * @param {Series} series
 */
function runsOf({ times, spacing }, { values }) {
  const points = times.flatMap((_, i) => (typeof values[i] === 'number' ? i : []));
  const pauses = points.slice(1).map((point, i) => times[point] - times[points[i]]);
  // One pause is no evidence of what is usual.
  const usual = pauses.length === 1 && spacing ? spacing : pauses.toSorted((a, b) => a - b)[(pauses.length - 1) >> 1];
  /** @type {number[][]} */
  const runs = [];
  for (const [i, point] of points.entries()) {
    const isJoined = i > 0 && pauses[i - 1] <= longestPause * usual && !values.slice(points[i - 1], point).includes(null);
    if (isJoined) runs[runs.length - 1].push(point);
    else runs.push([point]);
  }
  return runs;
}

/**
 * @param {Frame} frame
 * @param {Series[]} series
 * @param {[Series, Series]} [band] the highest and lowest values around the first series
 */
export function lineChart(frame, series, band) {
  const all = [...series, ...(band ?? [])];
  /** @type {uPlot.Series[]} */
  const lines = all.map((one, i) => {
    const runs = runsOf(frame, one);
    /** @type {uPlot.Series.GapsRefiner} */
    const gaps = (plot) => {
      const x = (/** @type {number} */ point) => Math.round(plot.valToPos(frame.times[point], 'x', true));
      return runs.slice(1).map((run, i) => [x(runs[i][runs[i].length - 1]), x(run[0])]);
    };
    if (i >= series.length) return { stroke: 'transparent', gaps, points: { show: false } };
    const dots = runs.flat().length < 30 ? runs.flat() : runs.filter((run) => run.length === 1).flat();
    return { stroke: colour(one.colour), width: 1.5, gaps, points: { show: false, filter: () => dots, size: 5, fill: colour(one.colour) } };
  });
  /** @type {uPlot.Band[]} */
  const bands = band ? [{ series: [series.length + 1, series.length + 2], fill: colour('band') }] : [];
  const columns = all.map(({ values }) => values.map((value) => value ?? undefined));
  return chart(frame, all, { series: [{}, ...lines], bands }, columns);
}
