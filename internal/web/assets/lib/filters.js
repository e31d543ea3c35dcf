// The filters of a search. They have the names of the API's parameters.
// A "part" is a built-in column of a record, such as device or level. A "field" is a key that the sender chose.

import { current, link, linkWith, pick } from './address.js';
import { coldLimit, get } from './api.js';
import { day, iso, second } from './format.js';
import { chosenGateways } from './gateways.js';
import { zone } from './zone.js';

/** @typedef {import('./api.js').Params} Params */
/** @typedef {[name: string, value: string]} Filter */

export const chipNames = ['q', 'not', 'device', 'type', 'module', 'stream', 'field', 'where', 'level'];
export const rangeNames = ['since', 'until', 'live'];
export const levels = ['trace', 'debug', 'info', 'warn', 'error', 'fatal'];

/** @param {string} text */
export const sqlText = (text) => `'${text.replaceAll("'", "''")}'`;

/** @param {string} name */
export const sqlName = (name) => `"${name.replaceAll('"', '""')}"`;

/**
 * The name by which a query reads a field. One that is named like a part needs the prefix "fields.".
 * @param {string} name
 */
export const fieldPath = (name) => (/^(ts|device|type|level|module|msg|seq|received|fields(\..*)?)$/s.test(name) ? `fields.${name}` : name);

/**
 * The filter for exactly one value of a part. In a part's own filter, a * would be a pattern.
 * @param {string} part
 * @param {string} value
 * @returns {Filter}
 */
export function exactly(part, value) {
  if (value === '') return ['where', `${part} IS NULL`];
  return value.includes('*') && part !== 'stream' ? ['where', `${part} = ${sqlText(value)}`] : [part, value];
}

/**
 * The filter for one value of a field.
 * @param {string} name
 * @param {string} value
 * @returns {Filter}
 */
export function fieldIs(name, value) {
  if (!/=|[!<>~ ]$|^$/.test(name)) return ['field', `${fieldPath(name)}=${value}`];
  return ['where', `try_cast(${sqlName(name)} AS text) = ${sqlText(value)}`];
}

/** @param {string} id */
export const ofDevice = (id) => Object.fromEntries([exactly('device', id)]);

/**
 * The change of address that adds some filters.
 * @param {...Filter} filters
 * @returns {Params}
 */
export function adding(...filters) {
  const changed = pick(filters.map(([name]) => name));
  for (const [name, value] of filters) {
    const others = ['level', 'stream'].includes(name) ? [] : (changed[name] ?? []);
    changed[name] = [...new Set([...others, value])];
  }
  return { ...changed, record: null, of: null, at: null };
}

/**
 * A link to the records on this screen that also pass some filters. A device's screen takes none, so from there it leads to Search.
 * @param {...Filter} filters
 */
export function narrowedLink(...filters) {
  const { screen, params } = current();
  if (screen !== 'device') return linkWith({ ...adding(...filters), kinds: null });
  const all = new URLSearchParams([exactly('device', params.get('id') ?? ''), ...filters]);
  const chips = Object.fromEntries([...all.keys()].map((name) => [name, all.getAll(name)]));
  return link('search', { ...chips, ...pick(['level', ...rangeNames]), gateway: chosenGateways() });
}

/**
 * A filter in words.
 * @param {Filter} filter
 */
export function describe([name, value]) {
  const kind = { q: 'contains', not: 'without' }[name] ?? name;
  return { kind, text: name === 'level' && value !== 'fatal' ? `${value} and worse` : value };
}

/** The parameters that every request for records carries beside its filters. */
export const common = () => ({ timezone: zone, gateway: chosenGateways(), ...coldLimit() });

/** How far back the range reaches while the page follows new records, or else null. It leaves the range in the address as it is. */
export function liveSpan() {
  const span = current().params.get('live');
  return span === '1' || span === '' ? '15m' : span;
}

/**
 * The range in the address, as the API takes it.
 * @returns {Params}
 */
export function chosenRange() {
  if (liveSpan()) return { since: liveSpan() };
  const { since, until } = pick(rangeNames);
  return { since: since?.[0] === 'all' ? undefined : since, until };
}

/**
 * The range in the address or, if it has none, the last day that has records. The browser's clock has no say.
 * @param {Params} scope whose records decide
 * @returns {Promise<Params>}
 */
export async function resolveRange(scope) {
  if (Object.keys(pick(rangeNames)).length) return chosenRange();
  /** @type {Extent} */
  const { now, latest } = await get('page/extent', { ...scope, ...common() });
  if (!latest) return {};
  const newest = Date.parse(latest);
  const age = Date.parse(now) - newest;
  return age >= 0 && age < day / 4 ? { since: '24h' } : { since: iso(newest + second - day), until: iso(newest + second) };
}
