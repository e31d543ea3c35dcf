// Turning what is typed in the search box into filters to choose from.

import { exactly, fieldIs, fieldPath, levels, sqlName, sqlText } from '../lib/filters.js';

/**
 * @typedef {object} Suggestion
 * @property {string} kind
 * @property {string} text
 * @property {import('../lib/filters.js').Filter} [filter] without one, choosing it types its text
 */

const parts = ['device', 'type', 'module', 'stream', 'level'];
const comparison = /^([^\s=<>!:]+)\s*(!=|>=|<=|=|<|>|:)\s*(.*)$/s;
const most = 10;

/**
 * @param {string} text
 * @param {string} typed
 */
const has = (text, typed) => text.toLowerCase().includes(typed.toLowerCase());

/**
 * What to look for among device ids.
 * @param {string} typed
 */
export function deviceTyped(typed) {
  const [, name, , value] = comparison.exec(typed) ?? [];
  return name === 'device' ? value : typed;
}

/**
 * The first suggestion is what Enter does, and is never a guess at what was left untyped.
 * @param {string} typed
 * @param {Name[]} sampled
 * @param {string[]} devices
 * @returns {Suggestion[]}
 */
export function suggest(typed, sampled, devices) {
  const names = [{ name: 'device', part: true, values: devices }, { name: 'level', part: true, values: levels }, ...sampled];
  const keys = names.filter(({ name }) => has(name, typed)).map(startOf);
  if (!typed) return keys.slice(0, most);

  /** @type {Suggestion[]} */
  const literal = [{ kind: 'contains', text: typed, filter: ['q', typed] }];
  if (/^-./s.test(typed)) literal.push({ kind: 'without', text: typed.slice(1), filter: ['not', typed.slice(1)] });
  const [, condition] = /^where\s+(.+)/is.exec(typed) ?? [];
  if (condition) return [{ kind: 'where', text: condition, filter: ['where', condition] }, ...literal];

  const [, key, operator, value] = comparison.exec(typed) ?? [];
  if (!key) return [...literal, ...keys.slice(0, 4), ...names.flatMap((name) => valuesOf(name, typed).slice(0, 5))].slice(0, most);

  const isPart = parts.includes(key);
  const known = names.find(({ name, part }) => (part ? name : fieldPath(name)) === key);
  if (operator === ':' && !isPart) return literal;
  const exact = value ? [compare(key, operator === ':' ? '=' : operator, value)] : [];
  const values = known && /^[=:]$/.test(operator) ? valuesOf(known, value).filter(({ text }) => text !== exact[0]?.text) : [];
  // Messages are full of things like "channel=1", so an unknown name is first of all text.
  return known || isPart ? [...exact, ...values.slice(0, most - 2), ...literal] : [...literal, ...exact];
}

/** @typedef {Pick<Name, 'name' | 'part' | 'values'>} Known */

/**
 * @param {Known} known
 * @returns {Suggestion}
 */
const startOf = ({ name, part }) => ({ kind: part ? 'filter by' : 'field', text: `${part ? name : fieldPath(name)}=` });

/**
 * @param {Known} known
 * @param {string} typed
 * @returns {Suggestion[]}
 */
function valuesOf({ name, part, values }, typed) {
  const found = values.filter((value) => has(value, typed));
  if (part) return found.map((value) => ({ kind: name, text: value, filter: exactly(name, value) }));
  return found.map((value) => ({ kind: 'field', text: `${fieldPath(name)}=${value}`, filter: fieldIs(name, value) }));
}

/**
 * @param {string} key
 * @param {string} operator
 * @param {string} value
 * @returns {Suggestion}
 */
function compare(key, operator, value) {
  if (operator === '=' && parts.includes(key)) return { kind: key, text: value, filter: [key, value] };
  if (operator === '=') return { kind: 'field', text: `${key}=${value}`, filter: ['field', `${key}=${value}`] };
  const literal = /^(-?\d+(\.\d+)?|true|false|'[^']*')$/.test(value) ? value : sqlText(value);
  const condition = `${parts.includes(key) ? key : sqlName(key)} ${operator} ${literal}`;
  return { kind: 'where', text: condition, filter: ['where', condition] };
}
