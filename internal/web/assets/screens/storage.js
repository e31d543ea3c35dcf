// Storage: what is wrong, what is where, how it grows and what it costs.

import { get, post, session } from '../lib/api.js';
import { card, fill, h, stat, table } from '../lib/dom.js';
import { bytes, clock, count, date, moment, number, sentence } from '../lib/format.js';
import { oneGateway } from '../lib/gateways.js';
import { keepFresh, Loader } from '../parts/loader.js';
import { failure, Notices, noticeElement } from '../parts/notices.js';
import { senderTable } from '../parts/senders.js';
import { usageCards } from '../parts/usage.js';

const retryTakes = 1500;

/** @returns {import('../shell.js').Screen} */
export function storage() {
  const notices = new Notices();
  const [state, usage] = [h('div', 'stack'), h('div', 'stack')];
  const [stateLoader, usageLoader] = [state, usage].map((element) => new Loader(element, notices));
  const gateway = oneGateway();
  const isOfHub = session.isHub && !gateway;
  const retry = async () => {
    try {
      await post('page/retry', { gateway });
      notices.set(retry, []);
      setTimeout(() => stateLoader.refresh(), retryTakes);
    } catch (error) {
      notices.set(retry, [failure(error)]);
    }
  };
  return {
    content: [h('h1', 'unseen', 'Storage'), notices.element, h('div', 'stack report storage', state, usage)],
    leave: keepFresh(stateLoader),
    show() {
      stateLoader.load('', async (signal) => {
        /** @type {Status} */
        const status = await get('status', { gateway }, signal);
        if (isOfHub) {
          fill(state, health(status, retry, 'The hub itself has no problems. Fleet lists those of its gateways.'));
          return { notes: ['this is the hub, which stores no records: choose one gateway to see its storage'] };
        }
        const { sources: inputs, forwarders } = status;
        const flows = [!!inputs?.length && sources(inputs), forwarders && card('Forwarding', senderTable(forwarders))];
        fill(state, health(status, retry), tiers(status), flows, policy(status));
        return { notes: status.advice };
      });
      if (isOfHub) return;
      usageLoader.load('', async (signal) => {
        /** @type {Usage} */
        const answer = await get('usage', { top: 8, gateway }, signal);
        fill(usage, answer.total.records > 0 && usageCards(answer));
        return answer;
      });
    },
  };
}

/**
 * @param {Status} status
 * @param {() => void} retry
 */
function health({ problems, retries = [] }, retry, whenFine = 'No problems.') {
  if (!problems?.length) return noticeElement({ kind: 'fine', title: whenFine });
  const details = problems.map((problem) => {
    const { since, last_try: last, next_try: next } = retries.find((one) => one.problem === problem) ?? {};
    const tries = last && next ? ` That was at ${clock(last)}, and the next try is at ${clock(next)}.` : '';
    return `${sentence(problem)}${tries}${since ? ` Failing since ${moment(since)}.` : ''}`;
  });
  const canHurry = session.hasUpkeep && retries.some((one) => one.next_try);
  return noticeElement({
    kind: 'incomplete',
    title: `${count(problems.length, 'problem')}.`,
    details,
    action: canHurry ? ['Try now', retry] : undefined,
  });
}

/**
 * Some of the budget is kept for upkeep, so the share that is used is of what records may take.
 * @param {Status} status
 */
function disk({ disk_bytes: used, disk_budget_bytes: budget, disk_free_bytes: free, writes_refused: isRefusing }) {
  const files = `${bytes(used)} of ${bytes(budget)}`;
  if (isRefusing) return stat('Disk', 'Writes refused', `${files}; some is kept for upkeep`, 'bad');
  const share = used / (used + Math.max(0, free));
  return (
    budget > 0 &&
    stat('Disk', `${Math.floor(100 * share)}% full`, `${files}; room for ${bytes(Math.max(0, free))} more`, share > 0.9 ? 'wary' : '')
  );
}

/** @param {Status} status */
function tiers(status) {
  const hasTier = status.cold_url || status.last_cold_url;
  const { upload_backlog_segments: waiting } = status;
  const backlog = `${count(waiting, 'segment')} waiting${status.uploads_paused ? ', paused by the schedule' : ''}`;
  return h(
    'div',
    'stats',
    stat('Records', number(status.records), `from ${count(status.devices, 'device')}`),
    stat('Hot, on the gateway', bytes(status.hot_bytes), `${count(status.hot_segments, 'segment')} and the log`),
    stat('Cold', bytes(status.cold_bytes), hasTier ? count(status.cold_segments, 'segment') : 'no cold tier is set'),
    stat('Upload backlog', bytes(status.upload_backlog_bytes), backlog, waiting ? 'wary' : ''),
    disk(status),
  );
}

/** @param {Status} status */
function encryption({ encrypt_to: keys = [], encrypted_objects: encrypted = 0, plain_objects: plain = 0, cold_url: cold }) {
  if (!keys.length && !encrypted) return cold && 'None, so whoever holds the cold tier can read it';
  const fresh = keys.length ? `New objects are encrypted to ${count(keys.length, 'recovery key')}` : 'No recovery key is set';
  return `${fresh}. Encrypted so far: ${number(encrypted)} of ${count(encrypted + plain, 'object')}`;
}

/** @param {Status} status */
function policy(status) {
  const { data, cold_url: cold, last_cold_url: lastCold, when_full: whenFull, retention, expired, dropped, hub } = status;
  const kept = Object.entries(retention ?? {}).map(([stream, span]) => `${stream}: ${span}`);
  /** @param {Removal} removal */
  const removed = ({ records, oldest = '', newest = '' }) =>
    records > 0 && `${count(records, 'record')}, from ${date(oldest)} to ${date(newest)}`;
  const pairs = Object.entries({
    'Data folder': data,
    'Cold tier': cold ?? (lastCold ? `${lastCold} (the last used; nothing is uploaded by itself)` : 'None'),
    Encryption: encryption(status),
    Retention: kept.length ? `${kept.join(', ')}; any other stream for ever` : 'For ever',
    Hub: hub && `${hub.url}, ${hub.connected ? 'connected' : `not connected${hub.error ? `: ${hub.error}` : ''}`}`,
    'When full': whenFull === 'drop-oldest' ? 'The oldest records are dropped' : 'New records are refused',
    Expired: removed(expired),
    'Dropped for room': removed(dropped),
  }).filter(([, value]) => value);
  return card('Keeping', h('dl', 'pairs', ...pairs.map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value)))));
}

/** @param {Source[]} all */
function sources(all) {
  const rows = all.map(({ name, kind, detail, state, records, refused, lost, last_record: last, problems = [], last_warning: warning }) => {
    const remarks = [detail, ...problems, warning].map((remark) => remark && h('div', 'hint', remark));
    return h(
      'tr',
      {},
      h('td', {}, h('b', {}, `${kind} `), name, remarks),
      h('td', 'when', h('i', `dot ${state === 'running' && !problems.length ? 'good' : 'wary'}`), state),
      h('td', { class: 'number', 'data-label': 'Records', title: last && `The last at ${moment(last)}` }, number(records)),
      h('td', { class: `number ${refused + lost ? 'bad' : ''}`, 'data-label': 'Lost' }, number(refused + lost)),
    );
  });
  const heads = [h('th', {}, 'Source'), h('th', {}, 'State'), h('th', 'number', 'Records'), h('th', 'number', 'Lost')];
  return card('Sources', table(heads, rows, 'stacked'));
}
