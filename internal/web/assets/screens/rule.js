// A new alert rule, made from a search and tried on the past week.

import { current, link, pick, update } from '../lib/address.js';
import { coldLimit, get, Refusal, session } from '../lib/api.js';
import { button, card, fill, h, select } from '../lib/dom.js';
import { chipNames, rangeNames } from '../lib/filters.js';
import { count, number } from '../lib/format.js';
import { oneGateway } from '../lib/gateways.js';
import { alertLine, alertTable } from '../parts/alerts.js';
import { Loader } from '../parts/loader.js';
import { Notices } from '../parts/notices.js';

/** Each comes with its records, which on a hub cross the gateway's uplink. */
const listedEvents = 20;

const kinds = [
  ['', 'For each record that matches'],
  ['0s', 'While a device matches'],
  ['10min', 'Once a device has matched for 10 minutes'],
  ['1h', 'Once a device has matched for an hour'],
];

/** @returns {import('../shell.js').Screen} */
export function rule() {
  const notices = new Notices();
  const results = h('div', 'stack report');
  const loader = new Loader(results, notices);
  const kind = select('When it fires', kinds, (span) => update({ for: span || null }, true));
  kind.className = 'wide';
  const back = h('a', {}, 'Search');
  const heading = h('div', 'heading', h('div', 'crumbs', back, '/', h('h1', {}, 'Alert on this search')));
  return {
    content: [h('div', 'toolbar', heading, h('div', 'controls', kind)), notices.element, results],
    show() {
      back.href = link('search', pick([...chipNames, ...rangeNames]));
      kind.value = current().params.get('for') ?? '';
      loader.load(pick(), (signal) => showRule(results, signal));
    },
  };
}

/**
 * @param {HTMLElement} element
 * @param {AbortSignal} signal
 */
async function showRule(element, signal) {
  /** @type {Reading<NewRule>} */
  const { meaning, mistake } = await get('page/parse/rule', pick([...chipNames, 'for']), signal);
  if (!meaning) throw new Refusal(mistake ?? '', 400);
  const { spec, toml, notes = [] } = meaning;
  const text = h('pre', 'toml', toml);
  const advice = h('p', 'hint', 'Give it a name of your own, add it to the gateway’s configuration, and reload the service.');
  // Selecting works where the clipboard does not, as over plain HTTP.
  const selectAll = button('Select to copy', () => getSelection()?.selectAllChildren(text));
  const definition = card('The rule', text, advice, selectAll);
  fill(element, definition);
  if (session.isHub && !oneGateway()) return { notes: [...notes, 'rules run on the gateways: choose one, to try this on its records'] };

  const asked = { spec: JSON.stringify(spec), since: '7d', records: 'true', limit: listedEvents, gateway: oneGateway(), ...coldLimit() };
  /** @type {AlertList & {fired: number}} */
  const trial = await get('alerts/test', asked, signal);
  const { alerts, total = 0, fired } = trial;
  const lines = alerts.map((alert) => alertLine(alert, alert.ts, { name: 'my-rule' }));
  const unlisted = total > alerts.length && h('p', 'hint', `These are the first ${number(alerts.length)} of ${count(total, 'event')}.`);
  const verdict = fired ? `It would have fired ${count(fired, 'time')} in the past week` : 'It would not have fired in the past week';
  fill(element, definition, card(verdict, lines.length > 0 && alertTable(lines, 'Time'), unlisted));
  return { ...trial, notes: [...notes, ...(trial.notes ?? [])] };
}
