// Numbers and times for people. Times are in the chosen zone, and written the same in every locale.

import { wallClock } from './zone.js';

export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;

const months = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const grouped = new Intl.NumberFormat('en', { maximumFractionDigits: 3 });
const precise = new Intl.NumberFormat('en', { maximumSignificantDigits: 7 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** @typedef {string | number} Time RFC 3339, or milliseconds since 1970 */

/** @param {number} n */
const pad = (n, width = 2) => String(n).padStart(width, '0');

/** @param {number} n */
export const number = (n) => (Math.abs(n) < 1 ? String(Number(n.toPrecision(3))) : grouped.format(n));

/**
 * A measured value, with the digits that tell a latitude from its neighbour's.
 * @param {number} n
 */
export const reading = (n) => (Number.isInteger(n) ? grouped : precise).format(n);

/** @param {number} n */
export const shortNumber = (n) => compact.format(n);

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, n)) / 10));
  const scaled = n / 1024 ** power;
  return `${Number(scaled.toFixed(power && scaled < 100 ? 1 : 0))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/**
 * Like "3 Jan", with the year if it is months away.
 * @param {Time} time
 */
export function date(time) {
  const t = wallClock(time);
  return `${t.getUTCDate()} ${months[t.getUTCMonth()]}${Math.abs(t.valueOf() - Date.now()) < 150 * day ? '' : ` ${t.getUTCFullYear()}`}`;
}

/**
 * The time of day, as finely as a step needs.
 * @param {Time} time
 */
export function clock(time, step = second) {
  const t = wallClock(time);
  const seconds = step < minute ? `:${pad(t.getUTCSeconds())}` : '';
  return `${pad(t.getUTCHours())}:${pad(t.getUTCMinutes())}${seconds}${step < second ? `.${pad(t.getUTCMilliseconds(), 3)}` : ''}`;
}

/** @param {Time} time */
export const moment = (time, step = second) => `${date(time)} ${clock(time, step)}`;

/**
 * Like "2027-01-03 10:00:00", which the server reads back.
 * @param {Time} time
 */
export function stamp(time, step = second) {
  const t = wallClock(time);
  return `${t.getUTCFullYear()}-${pad(t.getUTCMonth() + 1)}-${pad(t.getUTCDate())} ${clock(time, step)}`;
}

/**
 * @param {number} since
 * @param {number} until
 */
export function period(since, until) {
  const step = until - since < 5 * second ? 1 : until - since < 10 * minute ? second : minute;
  return `${moment(since, step)} – ${date(since) === date(until) ? clock(until, step) : moment(until, step)}`;
}

/**
 * A span in its largest unit, rounded down.
 * @param {number} span
 */
export function duration(span) {
  if (span >= 730 * day) return count(Math.floor(span / (365 * day)), 'year');
  if (span >= 2 * day || span === day) return count(Math.floor(span / day), 'day');
  if (span >= hour) return `${Math.floor(span / hour)} h`;
  if (span >= minute) return `${Math.floor(span / minute)} min`;
  return span >= second ? `${Math.floor(span / second)} s` : `${Math.floor(span)} ms`;
}

/**
 * @param {string} time
 * @param {string} now by the gateway's clock
 */
export function ago(time, now) {
  const span = Date.parse(now) - Date.parse(time);
  if (span < -minute) return `${duration(-span)} ahead`;
  return span < 10 * second ? 'just now' : `${duration(span)} ago`;
}

/** @param {number} time */
export const iso = (time) => new Date(Math.round(time)).toISOString().replace('.000Z', 'Z');

/**
 * A JSON value, with no quotes around a bare string.
 * @param {unknown} value
 */
export const plain = (value) => (typeof value === 'string' ? value : JSON.stringify(value));

/** @param {string} text */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? '' : '.');

/** @param {unknown} error */
export const causeOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * A message of the server's as a sentence, with its times in the page's zone in place of UTC.
 * @param {string} message
 */
export const localSentence = (message) =>
  sentence(message.replace(/(?<= )\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g, (time) => moment(time)));
