// What to offer for a text in the search box, beside what the server says that it means.

import { describe, exactly, fieldIs, fieldPath, levels } from '../lib/filters.js';

/** @typedef {import('../lib/filters.js').Filter} Filter */

/**
 * @typedef {object} Suggestion
 * @property {{kind: string, text: string}[]} words
 * @property {Filter[]} [filters] without any, choosing it types its text
 */

const most = 10;

/**
 * @param {string} text
 * @param {string} typed
 */
const has = (text, typed) => text.toLowerCase().includes(typed.toLowerCase());

/**
 * @param {...Filter} filters
 * @returns {Suggestion}
 */
export const offer = (...filters) => ({ words: filters.map(describe), filters });

/**
 * The name and the start of a value, in a text such as "net.ssid=fl".
 * @param {string} typed
 */
export function beingTyped(typed) {
  const [, name = '', value = typed] = /^([^\s=<>!:]+)\s*[=:]\s*(.*)$/s.exec(typed) ?? [];
  return { name, value };
}

/**
 * Completions from the names and values that are known, and the text taken literally.
 * @param {string} typed
 * @param {Name[]} sampled
 * @param {string[]} devices
 * @returns {Suggestion[]}
 */
export function suggest(typed, sampled, devices) {
  const names = [{ name: 'device', part: true, values: devices }, { name: 'level', part: true, values: levels }, ...sampled];
  const keys = names.filter(({ name }) => has(name, typed)).map(startOf);
  if (!typed) return keys.slice(0, most);

  const literal = [offer(['q', typed]), ...(/^-[^"]/.test(typed) ? [offer(['not', typed.slice(1)])] : [])];
  const { name, value } = beingTyped(typed);
  const known = names.find((one) => spelling(one) === name);
  if (known) return [...valuesOf(known, value).slice(0, most - 2), ...literal];
  return [...literal, ...keys.slice(0, 4), ...names.flatMap((one) => valuesOf(one, typed).slice(0, 5))].slice(0, most);
}

/** @typedef {Pick<Name, 'name' | 'part' | 'values'>} Known */

/** @param {Known} known */
const spelling = ({ name, part }) => (part ? name : fieldPath(name));

/**
 * @param {Known} known
 * @returns {Suggestion}
 */
const startOf = (known) => ({ words: [{ kind: known.part ? 'filter by' : 'field', text: `${spelling(known)}=` }] });

/**
 * @param {Known} known
 * @param {string} typed
 */
function valuesOf({ name, part, values }, typed) {
  return values.filter((value) => has(value, typed)).map((value) => offer(part ? exactly(name, value) : fieldIs(name, value)));
}
