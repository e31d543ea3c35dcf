// Alerts: what fires, what is muted, whether notifications get through, and what fired before.

import { link, reload } from '../lib/address.js';
import { get, post, session } from '../lib/api.js';
import { button, card, fill, h, table } from '../lib/dom.js';
import { count, minute, moment, number, sentence } from '../lib/format.js';
import { chosenGateways, oneGateway } from '../lib/gateways.js';
import { alertLine, alertTable, gatewayOf } from '../parts/alerts.js';
import { askedAt, endless, keepFresh, Loader } from '../parts/loader.js';
import { menu, menuItem } from '../parts/menu.js';
import { empty, failure, Notices, noticeElement } from '../parts/notices.js';
import { senderTable } from '../parts/senders.js';

/** @typedef {(route: string, params: import('../lib/api.js').Params) => void} Change */

const muteSpans = { '1h': 'For an hour', '8h': 'For 8 hours', '1d': 'For a day', '7d': 'For a week' };

/** @returns {import('../shell.js').Screen} */
export function alerts() {
  const notices = new Notices();
  const [firing, setup, past] = [h('div', 'stack'), h('div', 'stack'), h('div', 'stack')];
  const [firingLoader, setupLoader, pastLoader] = [firing, setup, past].map((element) => new Loader(element, notices));
  /** @type {Change} */
  const change = async (route, params) => {
    try {
      await post(route, params);
      notices.set(change, []);
      reload();
    } catch (error) {
      notices.set(change, [failure(error)]);
    }
  };
  let newest = '';
  return {
    content: [h('h1', 'unseen', 'Alerts'), notices.element, h('div', 'stack report', firing, setup, past)],
    leave: keepFresh(firingLoader, setupLoader, pastLoader),
    show() {
      const gateway = chosenGateways();
      firingLoader.load(gateway, async (signal) => {
        /** @type {AlertList} */
        const list = await get('alerts', { gateway }, signal);
        fill(firing, askedAt(), firingCard(list, change), list.mutes?.length ? muteCard(list.mutes, change) : null);
        return list;
      });
      setupLoader.load(gateway, (signal) => showSetup(setup, signal));
      pastLoader.load(gateway, async (signal) => {
        /** @type {AlertList} */
        const page = await get('alerts/history', { gateway }, signal);
        // A refresh that finds nothing new leaves the older pages open.
        const found = JSON.stringify([gateway, page.alerts[0]]);
        if (found !== newest) fill(past, historyCard(page));
        newest = found;
        return page;
      });
    },
  };
}

/**
 * @param {AlertList} list
 * @param {Change} change
 */
function firingCard({ alerts, total = 0, gaps }, change) {
  if (!alerts.length)
    return noticeElement(gaps ? { kind: 'note', title: 'No alert is known to fire.' } : { kind: 'fine', title: 'No alert fires.' });
  const lines = alerts.map((alert) => {
    const scope = { rule: alert.alertname, device: alert.device, gateway: gatewayOf(alert) };
    const spans = Object.entries(muteSpans).map(([span, label]) => menuItem(label, () => change('alerts/mute', { ...scope, for: span })));
    return alertLine(alert, alert.starts_at, { control: session.hasUpkeep && !alert.muted && menu(['Mute'], spans) });
  });
  const unlisted = total > alerts.length && h('p', 'hint', `These are the newest ${number(alerts.length)} of ${count(total, 'alert')}.`);
  return card('Firing', alertTable(lines, 'Since'), unlisted);
}

/**
 * @param {Mute[]} mutes
 * @param {Change} change
 */
function muteCard(mutes, change) {
  const lines = mutes.map(({ id, gateway, rule, device, until, reason }) =>
    h(
      'tr',
      {},
      h('td', {}, h('b', {}, rule === '*' ? 'Every rule' : rule), reason && h('div', 'hint', reason)),
      h('td', {}, device === '*' ? 'every device' : device, gateway && ` at ${gateway}`),
      h('td', { class: 'when', 'data-label': 'Until' }, moment(until, minute)),
      h('td', 'act', session.hasUpkeep && button('Unmute', () => change('alerts/unmute', { id, gateway }))),
    ),
  );
  return card('Muted', table([...['Rule', 'Device', 'Until'].map((label) => h('th', {}, label)), h('td')], lines, 'stacked'));
}

/**
 * Rules and notifiers belong to one gateway, or to the hub.
 * @param {HTMLElement} element
 * @param {AbortSignal} signal
 */
async function showSetup(element, signal) {
  /** @type {Status} */
  const { alerts: rules = [], notifiers = [], heartbeat, gateway } = await get('status', { gateway: oneGateway() }, signal);
  const whose = session.isHub ? ` of ${oneGateway() ? gateway : 'the hub'}` : '';
  const start = h('p', {}, 'Make one from a ', h('a', { href: link('search') }, 'search'), ', with its Alert button.');
  const beat =
    heartbeat &&
    h(
      'p',
      heartbeat.problem ? 'hint mistake' : 'hint',
      sentence(heartbeat.problem ?? `a heartbeat goes to ${heartbeat.to} every ${heartbeat.every}`),
    );
  const unheard = h('p', 'hint mistake', `No notifier is configured, so nobody is told of the alerts${whose}.`);
  fill(
    element,
    (rules.length > 0 || notifiers.length > 0) && card(`Notifiers${whose}`, notifiers.length ? senderTable(notifiers) : unheard, beat),
    card(`Rules${whose}`, rules.length ? ruleTable(rules) : empty('No rules yet', start)),
  );
  return {};
}

/** @param {RuleStatus[]} rules */
function ruleTable(rules) {
  const lines = rules.map(({ name, rule, firing, pending, doubt }) => {
    const keys = Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
    return h(
      'tr',
      {},
      h('td', {}, h('b', {}, name), h('div', 'hint', keys.join(' · ')), doubt && h('div', 'hint mistake', sentence(doubt))),
      h('td', { class: `number ${firing ? 'bad' : ''}`, 'data-label': 'Firing' }, number(firing)),
      h('td', { class: 'number', 'data-label': 'Pending' }, number(pending)),
    );
  });
  return table([h('th', {}, 'Rule'), h('th', 'number', 'Firing'), h('th', 'number', 'Pending')], lines, 'stacked');
}

/** @param {AlertList} first */
function historyCard(first) {
  if (!first.alerts.length) return null;
  const grid = alertTable([], 'Time');
  /** @param {AlertList} page */
  const append = (page) => {
    grid.querySelector('tbody')?.append(...page.alerts.map((alert) => alertLine(alert, alert.ts)));
    return page;
  };
  append(first);
  const older = endless('Show older alerts', first.next, async (cursor, signal) =>
    append(await get('alerts/history', { gateway: chosenGateways(), cursor }, signal)),
  );
  return card('History', grid, older);
}
