// One device: its timeline, metrics and changes.

import { current, link, pick } from '../lib/address.js';
import { get } from '../lib/api.js';
import { card, fill, h, identifier } from '../lib/dom.js';
import { chosenRange, common, ofDevice, rangeNames } from '../lib/filters.js';
import { ago, count, date, moment } from '../lib/format.js';
import { chosenGateways } from '../lib/gateways.js';
import { changeElement } from '../parts/changes.js';
import { redrawCharts } from '../parts/chart.js';
import { Explorer } from '../parts/explorer.js';
import { Loader, more } from '../parts/loader.js';
import { MetricCharts } from '../parts/metrics.js';
import { Notices } from '../parts/notices.js';
import { RecordPanel } from '../parts/record.js';

const changesAtFirst = 3;

/** @returns {import('../shell.js').Screen} */
export function device() {
  const idOf = () => current().params.get('id') ?? '';
  /** @type {number[]} */
  let changedAt = [];
  const marks = () => changedAt;
  /** @type {Histogram | undefined} */
  let counted;

  /** @type {Loader[]} */
  const refreshed = [];
  let shownChanges = '';

  const explorer = new Explorer({
    marks,
    refreshed,
    onCount(histogram) {
      counted = histogram;
      loadMetrics(histogram);
      metricsLoader.refresh(); // under Live the range has moved, though the address has not
    },
  });
  const record = new RecordPanel();
  const title = h('h1', 'value');
  const facts = h('p', 'facts');
  const metrics = new MetricCharts(marks);
  const changes = h('div', 'changes');
  const changeNotices = new Notices();
  const history = card('Change history', changes, changeNotices.element);
  const [factsLoader, metricsLoader] = [facts, metrics.element].map((element) => new Loader(element, explorer.notices));
  const changesLoader = new Loader(changes, changeNotices);
  refreshed.push(factsLoader, changesLoader);

  /** @param {Histogram} histogram */
  function loadMetrics(histogram) {
    const key = [idOf(), pick([...rangeNames, 'level', 'metric', 'on'])];
    return metricsLoader.load(key, (signal) => metrics.show(idOf(), ofDevice(idOf()), counted ?? histogram, signal));
  }

  /** @param {AbortSignal} signal */
  async function showChanges(signal) {
    // The cause of what the range shows may lie before it, so only its end applies.
    const query = { ...ofDevice(idOf()), until: chosenRange().until, ...common() };
    const list = h('div');
    /** @type {HistoryPage} */
    const first = await get('history', { ...query, limit: changesAtFirst }, signal);
    // A refresh that finds nothing new leaves the older changes open.
    const found = JSON.stringify([query, first]);
    if (found === shownChanges) return first;
    shownChanges = found;
    changedAt = [];
    /** @param {HistoryPage} page */
    const append = (page) => {
      list.append(...page.changes.map((change) => changeElement(change)));
      changedAt.push(...page.changes.map(({ ts }) => Date.parse(ts)));
      redrawCharts();
      return page;
    };
    append(first);
    const older = more('Show older changes', first.next, async (cursor, signal) =>
      append(await get('history', { ...query, cursor, limit: 20 }, signal)),
    );
    const none = h('p', 'hint', `No changes were found${query.until ? ' up to the end of this range' : ''}.`);
    fill(changes, first.changes.length ? [list, older] : none);
    return first;
  }

  const heading = h('div', 'heading', h('div', 'crumbs', h('a', { href: link('devices') }, 'Devices'), '/', title), facts);
  const results = h('div', 'stack', explorer.notices.element, explorer.histogram, history, metrics.element, explorer.list);
  explorer.list.classList.add('one-device');
  return {
    content: [h('div', 'toolbar', heading, explorer.controls), h('div', 'split', results, record.element)],
    show() {
      const id = idOf();
      fill(title, identifier(id || '(no id)'));
      record.show();
      explorer.show(ofDevice(id));
      factsLoader.load([id, pick([...rangeNames, 'on'])], (signal) => showFacts(facts, id, signal));
      changesLoader.load([id, chosenGateways(), chosenRange().until], showChanges);
      if (counted && explorer.histogram.dataset.state === 'done') loadMetrics(counted);
    },
    leave: () => explorer.leave(),
  };
}

/**
 * @param {HTMLElement} element
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function showFacts(element, id, signal) {
  /** @type {Fleet} */
  const fleet = await get('page/fleet', { id, gateway: chosenGateways() }, signal);
  const found = fleet.devices.find(({ device }) => device === id);
  const facts = found && [
    found.gateway && h('span', 'value', `at ${found.gateway}`),
    found.type && h('span', 'value', found.type),
    h('span', { title: moment(found.received) }, `last seen ${ago(found.received, fleet.now)}`),
    h('span', {}, `${count(found.records, 'record')} and ${count(found.errors, 'error')} since ${date(found.first)}`),
    h('a', { href: link('search', { ...ofDevice(id), ...pick(rangeNames), gateway: chosenGateways() }) }, 'Search its records'),
  ];
  fill(element, facts ?? 'This gateway has no records of this device.');
  return fleet;
}
