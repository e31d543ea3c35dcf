// Storage: what is wrong, what is where, how it grows and what it costs.

import { get } from '../lib/api.js';
import { card, fill, h, stat, table } from '../lib/dom.js';
import { bytes, count, date, moment, number, sentence } from '../lib/format.js';
import { Loader } from '../parts/loader.js';
import { Notices, noticeElement } from '../parts/notices.js';
import { usageCards } from '../parts/usage.js';

/** @returns {import('../shell.js').Screen} */
export function storage() {
  const notices = new Notices();
  const [state, usage] = [h('div', 'stack'), h('div', 'stack')];
  const [stateLoader, usageLoader] = [state, usage].map((element) => new Loader(element, notices));
  return {
    content: [h('h1', 'unseen', 'Storage'), notices.element, h('div', 'stack storage', state, usage)],
    show() {
      stateLoader.load('', async (signal) => {
        /** @type {Status} */
        const status = await get('status', {}, signal);
        fill(
          state,
          health(status),
          tiers(status),
          h('div', 'grid', policy(status), status.sources?.length ? sources(status.sources) : null),
        );
        return {};
      });
      usageLoader.load('', async (signal) => {
        /** @type {Usage} */
        const answer = await get('usage', { top: 8 }, signal);
        fill(usage, answer.total.records > 0 && usageCards(answer));
        return answer;
      });
    },
  };
}

/** @param {Status} status */
function health({ problems }) {
  if (!problems?.length) return noticeElement({ kind: 'fine', title: 'No problems.' });
  return noticeElement({ kind: 'incomplete', title: `${count(problems.length, 'problem')}.`, details: problems.map(sentence) });
}

/** @param {Status} status */
function tiers(status) {
  const hasTier = status.cold_url || status.last_cold_url;
  const { disk_bytes: used, disk_budget_bytes: budget, upload_backlog_segments: waiting } = status;
  const backlog = `${count(waiting, 'segment')} waiting${status.uploads_paused ? ', paused by the schedule' : ''}`;
  return h(
    'div',
    'stats',
    stat('Records', number(status.records), `from ${count(status.devices, 'device')}`),
    stat('Hot, on the gateway', bytes(status.hot_bytes), `${count(status.hot_segments, 'segment')} and the log`),
    stat('Cold', bytes(status.cold_bytes), hasTier ? count(status.cold_segments, 'segment') : 'no cold tier is set'),
    stat('Upload backlog', bytes(status.upload_backlog_bytes), backlog, waiting ? 'wary' : ''),
    budget > 0 && stat('Disk', bytes(used), `${Math.round((100 * used) / budget)}% of ${bytes(budget)}`, used > 0.9 * budget ? 'wary' : ''),
  );
}

/** @param {Status} status */
function policy({ data, cold_url: cold, last_cold_url: lastCold, when_full: whenFull, retention, expired, dropped }) {
  const kept = Object.entries(retention ?? {}).map(([stream, span]) => `${stream}: ${span}`);
  /** @param {Removal} removal */
  const removed = ({ records, oldest = '', newest = '' }) =>
    records > 0 && `${count(records, 'record')}, from ${date(oldest)} to ${date(newest)}`;
  const pairs = Object.entries({
    'Data folder': data,
    'Cold tier': cold ?? (lastCold ? `${lastCold} (the last used; nothing is uploaded by itself)` : 'None'),
    Retention: kept.length ? `${kept.join(', ')}; any other stream for ever` : 'For ever',
    'When full': whenFull === 'drop-oldest' ? 'The oldest records are dropped' : 'New records are refused',
    Expired: removed(expired),
    'Dropped for room': removed(dropped),
  }).filter(([, value]) => value);
  return card('Keeping', h('dl', 'pairs', ...pairs.map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value)))));
}

/** @param {Source[]} all */
function sources(all) {
  const rows = all.map(
    ({ name, kind, detail, state, records, refused, dropped, last_record: last, problems = [], last_warning: warning }) => {
      const remarks = [detail, ...problems, warning].map((remark) => remark && h('div', 'hint', remark));
      return h(
        'tr',
        {},
        h('td', {}, h('b', {}, `${kind} `), name, remarks),
        h('td', 'when', h('i', `dot ${state === 'running' && !problems.length ? 'good' : 'wary'}`), state),
        h('td', { class: 'number', title: last && `The last at ${moment(last)}` }, number(records)),
        h('td', `number ${refused + dropped ? 'bad' : ''}`, number(refused + dropped)),
      );
    },
  );
  const heads = [h('th', {}, 'Source'), h('th', {}, 'State'), h('th', 'number', 'Records'), h('th', 'number', 'Lost')];
  return card('Sources', table(heads, rows));
}
