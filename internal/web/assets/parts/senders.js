// How records and alerts get through to other systems.

import { h, table } from '../lib/dom.js';
import { bytes, moment, number, sentence } from '../lib/format.js';

const stateNames = { stopped: 'stopped', running: 'running', retrying: 'retrying', limited: 'at its daily limit' };

/** @param {Sender[]} senders */
export function senderTable(senders) {
  const rows = senders.map((sender) => {
    const { name, to, state, sent, refused, missed, backlog, daily_limit: limit, last_sent: last, problems = [] } = sender;
    const today = `${bytes(sender.bytes_today)}${limit ? ` of ${bytes(limit)}` : ''} today. ${last ? `Last sent ${moment(last)}.` : 'Nothing sent yet.'}`;
    const troubles = [sender.last_error, sender.last_refused && `last refused: ${sender.last_refused}`];
    const remarks = [h('div', 'hint', today), ...troubles.map((trouble) => trouble && h('div', 'hint mistake', sentence(trouble)))];
    return h(
      'tr',
      {},
      h('td', {}, h('b', {}, name), ` to ${to}`, remarks),
      h('td', 'when', h('i', `dot ${state === 'running' && !problems.length ? 'good' : 'wary'}`), stateNames[state]),
      h('td', { class: 'number', 'data-label': 'Sent' }, number(sent)),
      h('td', { class: 'number', 'data-label': 'Waiting' }, sender.backlog_is_upper_bound && '≤ ', number(backlog)),
      h('td', { class: `number ${refused + missed ? 'bad' : ''}`, 'data-label': 'Lost' }, number(refused + missed)),
    );
  });
  const heads = [h('th', {}, 'Receiver'), h('th', {}, 'State'), ...['Sent', 'Waiting', 'Lost'].map((label) => h('th', 'number', label))];
  return table(heads, rows, 'stacked');
}
