// An entity's changes, field by field.

import { h } from '../lib/dom.js';
import { duration, moment, plain } from '../lib/format.js';

const verbs = { created: 'first recorded', updated: 'changed', deleted: 'deleted', unknown: 'recorded' };
const shownFields = 6;

/**
 * One field's old and new value. Either may be absent.
 * @param {string} name
 * @param {string} op
 * @param {string} before
 * @param {string} after
 * @param {import('../lib/dom.js').Child} [mark]
 */
export function difference(name, op, before, after, mark) {
  const old = op !== 'added' && h('del', {}, before || '""');
  const arrow = op === 'changed' && h('span', { class: 'arrow', role: 'img', 'aria-label': 'to' }, '→');
  return h('div', 'difference', h('span', 'name', name), old, arrow, op !== 'removed' && h('ins', {}, after || '""'), mark);
}

/**
 * @param {Change} change
 * @param {string} [event] the time of something that came after it
 */
export function changeElement({ ts, device, entity, key, by, action, fields }, event) {
  const lines = (fields ?? []).map((field) => difference(field.field, field.op, plain(field.old), plain(field.new)));
  const rest = lines.splice(action === 'updated' ? shownFields : 0);
  const when = event ? `${duration(Date.parse(event) - Date.parse(ts))} before` : moment(ts);
  return h(
    'article',
    'change',
    h(
      'header',
      {},
      h('span', {}, h('strong', {}, key === device ? entity : `${entity} ${key}`), ` ${verbs[action]}`, by && ' by ', by && h('b', {}, by)),
      h('time', { datetime: ts, title: moment(ts) }, when),
    ),
    action === 'unknown' && h('p', 'hint', 'What it was before could not be read.'),
    lines,
    rest.length > 0 && h('details', {}, h('summary', 'hint', lines.length ? `${rest.length} more` : `Fields (${rest.length})`), rest),
  );
}
