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
 * @param {Alert} alert
 * @param {string} time
 * @param {Node | false} [control]
 */
export function alertLine(alert, time, control) {
  const { alertname: rule, status, device, msg, values = {}, muted, flapping, one_off: isOneOff } = alert;
  const gateway = gatewayOf(alert);
  const readings = Object.entries(values).map(([name, value]) => `${name}=${value}`);
  const tags = [muted && 'muted', flapping && 'flapping'].map((tag) => tag && h('span', 'tag', tag));
  const state = status === 'resolved' ? 'resolved' : isOneOff ? 'happened' : 'firing';
  return h(
    'tr',
    {},
    h('td', {}, h('a', { class: 'cause', href: causeLink(alert, gateway) }, rule), tags, h('div', 'hint', [msg, ...readings].join(' · '))),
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
