// A result grouped by kind of message, with the new kinds marked.

import { get } from '../lib/api.js';
import { fill, h, table } from '../lib/dom.js';
import { narrowedLink } from '../lib/filters.js';
import { count, minute, moment, number } from '../lib/format.js';
import { empty, gapsOf } from './notices.js';
import { levelTag } from './rows.js';

/** @typedef {import('../lib/filters.js').Filter} Filter */

const mostKinds = 200;
const linkCaveat = ' Each leads to a search for its words, which similar kinds may share.';

/**
 * @param {HTMLElement} element
 * @param {import('../lib/api.js').Params} query
 * @param {AbortSignal} signal
 */
export async function showKinds(element, query, signal) {
  /** @type {[Kinds, Kinds]} */
  const [all, fresh] = await Promise.all([
    get('patterns', { ...query, limit: mostKinds }, signal),
    get('patterns', { ...query, since: null, new_since: query.since ?? '24h', limit: mostKinds }, signal),
  ]);
  const isNew = new Set(fresh.patterns.map(({ pattern }) => pattern));
  const kinds = [...fresh.patterns, ...all.patterns.filter(({ pattern }) => !isNew.has(pattern))];
  const meaning = `New kinds come first: the search finds none of them before ${query.since ? 'this range' : 'the last 24 hours'}.`;
  const unlisted = all.kinds > kinds.length && ` ${number(kinds.length)} are listed.`;
  const header = h('header', {}, h('h2', {}, count(all.kinds, 'kind')), h('span', 'hint', isNew.size > 0 && meaning, unlisted, linkCaveat));
  const heads = [
    h('th', {}, 'Kind of message'),
    h('th', 'number', 'Records'),
    h('th', 'number', 'Devices'),
    h('th', {}, 'First'),
    h('th', {}, 'Last'),
  ];
  const rows = kinds.map((kind) => line(kind, isNew.has(kind.pattern)));
  fill(element, kinds.length ? [header, table(heads, rows, 'stacked kinds')] : empty('No records match'));
  return gapsOf([all, fresh]);
}

/**
 * @param {Kind} kind
 * @param {boolean} isNew
 */
function line({ pattern, count: records, devices, level, first, last, example }, isNew) {
  const texts = textsOf(pattern, example).map((text) => /** @type {Filter} */ (['q', text]));
  const href = narrowedLink(...texts, ...codesOf(pattern, example));
  const name = h('a', { class: 'pattern', href }, pattern || '(no message)');
  return h(
    'tr',
    {},
    h('td', {}, level && levelTag(level), name, isNew && h('span', 'tag wary', 'new')),
    h('td', { class: 'number', 'data-label': 'Records' }, number(records)),
    h('td', { class: 'number', 'data-label': 'Devices' }, number(devices)),
    h('td', { class: 'when', 'data-label': 'First' }, moment(first, minute)),
    h('td', { class: 'when', 'data-label': 'Last' }, moment(last, minute)),
  );
}

/**
 * The texts with which a search finds a kind. Its pattern may also have pairs that stand for fields, as in "state=jammed".
 * @param {string} pattern
 * @param {Kind['example']} example
 */
function textsOf(pattern, { msg, fields = '' }) {
  const pieces = pattern.split('<*>').flatMap((piece) => (msg.includes(piece) ? piece : piece.split(/(?:^| )[\w.]+=/)));
  return pieces.map((piece) => piece.trim()).filter((piece) => piece.length > 2 && (msg || fields).includes(piece));
}

/**
 * The filters for the fault codes that follow a message in its pattern, as in "tripped code=7".
 * @param {string} pattern
 * @param {Kind['example']} example
 */
function codesOf(pattern, { msg }) {
  const [ending] = (msg && /( [\w.]+=[\w-]+)+$/.exec(pattern)) || [''];
  const pairs = ending.split(' ').filter((pair) => !msg.includes(pair));
  return pairs.map((pair) => /** @type {Filter} */ (['field', pair]));
}
