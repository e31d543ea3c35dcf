// Tables of alerts, each of which leads to its records.

import { link } from '../lib/address.js';
import { session } from '../lib/api.js';
import { h, table } from '../lib/dom.js';
import { moment } from '../lib/format.js';
import { deviceLink } from './links.js';

/**
 * The screen that shows an alert's cause. Its own link may have the gateway's address, so only the rest is used.
 * @param {Alert} alert
 * @param {string} [gateway]
 */
function causeLink({ link: address = '' }, gateway) {
  const [, screen = 'search', query = ''] = /#\/(\w+)\??(.*)$/s.exec(address) ?? [];
  const params = new URLSearchParams(query);
  return link(screen, { ...Object.fromEntries(params), gateway, at: params.has('record') ? gateway : undefined });
}

/**
 * The gateway whose rule raised an alert, if a hub has to ask it. A hub's own rule is about its problems.
 * @param {Alert} alert
 */
export const gatewayOf = ({ gateway, kind }) => (session.isHub && !(kind === 'problems' && gateway === session.name) ? gateway : undefined);

/**
 * What an alert says, less the rule and the device, which have columns of their own.
 * @param {Alert} alert
 */
function summaryOf({ alertname: rule, device, msg, values = {}, records = [] }) {
  const title = device ? `${rule} on ${device}` : rule;
  const rest = msg.startsWith(title) && /^($|: | \()/.test(msg.slice(title.length)) ? msg.slice(title.length).replace(/^:? /, '') : msg;
  const readings = Object.entries(values).map(([name, value]) => `${name}=${value}`);
  return [records[0]?.msg, rest, ...readings.filter((reading) => !rest.includes(reading))].filter(Boolean).join(' · ');
}

/**
 * @param {Alert} alert
 * @param {string} time
 * @param {{control?: Node | false, name?: string}} [options]
 */
export function alertLine(alert, time, { control, name = alert.alertname } = {}) {
  const { status, device, muted, flapping, one_off: isOneOff } = alert;
  const gateway = gatewayOf(alert);
  const tags = [muted && 'muted', flapping && 'flapping'].map((tag) => tag && h('span', 'tag', tag));
  const state = status === 'resolved' ? 'resolved' : isOneOff ? 'happened' : 'firing';
  return h(
    'tr',
    {},
    h('td', {}, h('a', { class: 'cause', href: causeLink(alert, gateway) }, name), tags, h('div', 'hint', summaryOf(alert))),
    h('td', {}, device ? deviceLink({ device, gateway }) : gateway),
    h('td', 'when', h('i', `dot ${status === 'resolved' ? 'good' : 'bad'}`), state),
    h('td', 'when', moment(time)),
    h('td', 'act', control),
  );
}

/**
 * @param {HTMLTableRowElement[]} lines
 * @param {string} timeLabel
 */
export function alertTable(lines, timeLabel) {
  const heads = ['Rule', 'Device', 'State', timeLabel].map((label) => h('th', {}, label));
  return table([...heads, h('td')], lines, 'stacked');
}
