// A hub's gateways, with the worst first.

import { link } from '../lib/address.js';
import { get } from '../lib/api.js';
import { card, fill, h, stat, table } from '../lib/dom.js';
import { bytes, localSentence, minute, moment, number } from '../lib/format.js';
import { chosenGateways } from '../lib/gateways.js';
import { askedAt, Loader } from '../parts/loader.js';
import { empty, Notices } from '../parts/notices.js';

/** @param {Gateway} gateway */
const isAway = ({ state }) => state === 'away' || state === 'quiet';
/** @param {Gateway} gateway */
const isEnrolled = (gateway) => gateway.state === 'connected' || isAway(gateway);
/** @param {Gateway} gateway */
const hasProblems = ({ problems = [] }) => problems.length > 0;
/** @param {Gateway} gateway */
const hasAlerts = (gateway) => gateway.firing_alerts > 0;

/**
 * The first that holds decides. One that cannot be asked is worse than any that can.
 * @type {((gateway: Gateway) => boolean)[]}
 */
const worstFirst = [({ state }) => state === 'quiet', isAway, hasProblems, hasAlerts, isEnrolled, () => true];
/** @param {Gateway} gateway */
const rank = (gateway) => worstFirst.findIndex((holds) => holds(gateway));

/** @returns {import('../shell.js').Screen} */
export function fleet() {
  const notices = new Notices();
  const results = h('div', 'stack report');
  const loader = new Loader(results, notices);
  return {
    content: [h('h1', 'unseen', 'Fleet'), notices.element, results],
    show() {
      loader.load(chosenGateways(), async (signal) => {
        /** @type {GatewayList} */
        const list = await get('gateways', { gateway: chosenGateways() }, signal);
        const gateways = list.gateways.toSorted((a, b) => rank(a) - rank(b) || b.firing_alerts - a.firing_alerts);
        const none = empty('No gateways yet', h('p', {}, 'Invite one:'), h('code', {}, 'edgelog hub invite NAME'));
        fill(
          results,
          gateways.length ? [totals(gateways), askedAt(), card('Gateways', gatewayTable(gateways))] : h('section', 'card', none),
        );
        return list;
      });
    },
  };
}

/** @param {Gateway[]} gateways */
function totals(gateways) {
  const enrolled = gateways.filter(isEnrolled);
  const [away, troubled, alerting] = [isAway, hasProblems, hasAlerts].map((holds) => enrolled.filter(holds).length);
  return h(
    'div',
    'stats',
    stat('Connected', number(enrolled.length - away), `of ${number(enrolled.length)}`),
    stat('Away', number(away), undefined, away ? 'bad' : ''),
    stat('With problems', number(troubled), undefined, troubled ? 'wary' : ''),
    stat('With alerts', number(alerting), undefined, alerting ? 'bad' : ''),
  );
}

/** @param {Gateway[]} gateways */
function gatewayTable(gateways) {
  const heads = [
    ...['Gateway', 'State', 'Version', 'Settings'].map((label) => h('th', {}, label)),
    ...['Backlog', 'Alerts'].map((label) => h('th', 'number', label)),
  ];
  return table(heads, gateways.map(line), 'stacked');
}

/** @param {Gateway} one */
function line(one) {
  const { gateway, state, since, version, config_hash: hash, problems = [], firing_alerts: alerts, firing_rules: rules } = one;
  const remarks = problems.map((problem) => h('div', 'hint mistake', localSentence(problem)));
  const tone = isAway(one) ? 'bad' : isEnrolled(one) && !problems.length ? 'good' : 'wary';
  const age = isAway(one) && !!one.reported && h('div', 'hint', `Its figures are from ${moment(one.reported, minute)}.`);
  return h(
    'tr',
    {},
    h('td', {}, h('a', { class: 'cause', href: link('search', { gateway }) }, gateway), remarks),
    h('td', 'when', h('i', `dot ${tone}`), state, since && ` since ${moment(since, minute)}`, age),
    h('td', { class: 'short', 'data-label': 'Version' }, version),
    h('td', { class: 'short', 'data-label': 'Settings' }, hash && h('code', {}, hash)),
    h(
      'td',
      { class: 'number', 'data-label': 'Backlog' },
      one.reported && h('a', { href: link('storage', { gateway }) }, bytes(one.backlog_bytes)),
    ),
    h(
      'td',
      { class: `number ${alerts ? 'bad' : ''}`, 'data-label': 'Alerts' },
      one.reported && h('a', { href: link('alerts', { gateway }), title: rules?.join(', ') }, number(alerts)),
    ),
  );
}
