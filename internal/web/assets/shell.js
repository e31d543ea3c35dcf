// The frame around the screens: navigation, and what holds for all of them.

import { current, link, linkWith, reload } from './lib/address.js';
import { get, session, setReadsCold, setToken } from './lib/api.js';
import { fill, h, icon, iconButton } from './lib/dom.js';
import { duration, minute, moment } from './lib/format.js';
import { browserZone, setZone, zone } from './lib/zone.js';
import { gatewayPicker } from './parts/gateways.js';
import { forgetAll } from './parts/loader.js';
import { noticeElement } from './parts/notices.js';
import { zonePicker } from './parts/zones.js';
import { alerts } from './screens/alerts.js';
import { device } from './screens/device.js';
import { devices } from './screens/devices.js';
import { fleet } from './screens/fleet.js';
import { rule } from './screens/rule.js';
import { search } from './screens/search.js';
import { sql } from './screens/sql.js';
import { storage } from './screens/storage.js';
import { views } from './screens/views.js';
import { shortcutList } from './shortcuts.js';
import { toggleTheme } from './theme.js';

/**
 * @typedef {object} Screen
 * @property {Node[]} content
 * @property {() => void} show brings it in line with the address
 * @property {() => void} [leave]
 */

/** @type {{name: string, title: string, tab: import('./lib/dom.js').Icon, make: () => Screen}[]} */
const screens = [
  { name: 'fleet', title: 'Fleet', tab: 'fleet', make: fleet },
  { name: 'search', title: 'Search', tab: 'search', make: search },
  { name: 'devices', title: 'Devices', tab: 'devices', make: devices },
  { name: 'device', title: 'Device', tab: 'devices', make: device },
  { name: 'alerts', title: 'Alerts', tab: 'alerts', make: alerts },
  { name: 'rule', title: 'New rule', tab: 'alerts', make: rule },
  { name: 'views', title: 'Views', tab: 'views', make: views },
  { name: 'sql', title: 'SQL', tab: 'sql', make: sql },
  { name: 'storage', title: 'Storage', tab: 'storage', make: storage },
];

export const brand = () => h('span', 'brand', h('img', { src: 'assets/logo.svg', alt: '', width: 24, height: 24 }), 'edgelog');

/**
 * Fills the page, and follows the address from now on.
 * @param {Access} access
 */
export function openShell(access) {
  const allowed = screens.filter(({ name }) => (access.confined ? name === 'views' : access.hub || name !== 'fleet'));
  const tabs = allowed.filter(({ name, tab }) => name === tab).map(({ title, tab }) => h('a', { 'data-tab': tab }, icon(tab), title));
  const picker = session.isHub && !access.confined ? gatewayPicker() : undefined;
  const gateway = picker?.element ?? h('span', 'gateway value', session.name);
  const clockNotice = h('div', 'notices');
  const cold = h(
    'button',
    { type: 'button', class: 'button reads-cold', title: 'Stop reading the cold tier', onclick: () => setReadsCold(false) },
    icon('cold'),
    h('span', 'optional', 'Reading the cold tier'),
    icon('close'),
  );
  const signOut = () => {
    setToken('');
    location.reload();
  };
  const zones = zonePicker();
  const zoneNotice = h('div', 'notices');
  const tools = h(
    'div',
    'tools',
    cold,
    zones.element,
    iconButton('refresh', 'Refresh', reload),
    iconButton('theme', 'Switch between light and dark', toggleTheme),
    shortcutList(),
    access.token_required && h('button', { type: 'button', class: 'button', title: access.name, onclick: signOut }, 'Sign out'),
  );
  const main = h('main');
  fill(
    document.body,
    h('header', 'top', brand(), h('nav', { class: 'screens', 'aria-label': 'Screens' }, tabs), gateway, tools),
    clockNotice,
    zoneNotice,
    main,
  );

  /** Puts the zone in the address if it has none, so that the address means the same wherever it is opened. */
  function followZone() {
    const wanted = current().params.get('tz') ?? browserZone;
    if (wanted !== zone) setZone(wanted);
    if (current().params.get('tz') !== zone) history.replaceState(history.state, '', linkWith({ tz: zone }));
    const title = `This browser does not know the zone ${wanted}, so times are in ${zone}.`;
    fill(zoneNotice, wanted !== zone && noticeElement({ kind: 'incomplete', title }));
    zones.show();
  }

  /** @type {{key: string, screen: Screen} | undefined} */
  let open;
  function show() {
    const { name, title, tab, make } = allowed.find(({ name }) => name === current().screen) ?? allowed[0];
    if (name !== current().screen) history.replaceState(null, '', link(name));
    followZone();
    picker?.show();
    const key = link(name);
    if (key !== open?.key) {
      open?.screen.leave?.();
      forgetAll();
      open = { key, screen: make() };
      fill(main, open.screen.content);
      scrollTo(0, 0);
    }
    for (const anchor of tabs) {
      anchor.href = link(anchor.dataset.tab ?? '');
      anchor.ariaCurrent = anchor.dataset.tab === tab ? 'page' : null;
    }
    cold.hidden = !session.readsCold;
    document.title = `${current().params.get('id') ?? title} · edgelog`;
    open.screen.show();
  }
  addEventListener('hashchange', show);
  addEventListener('reload', () => {
    forgetAll();
    show();
  });
  show();
  if (!access.confined) compareClocks(clockNotice);
}

/**
 * Warns if the gateway's clock is far from this one.
 * @param {HTMLElement} notice
 */
async function compareClocks(notice) {
  /** @type {Extent | undefined} */
  const extent = await get('page/extent', {}).catch(() => undefined); // the screen's own request will say why
  if (!extent) return;
  const ahead = Date.parse(extent.now) - Date.now();
  if (Math.abs(ahead) < 5 * minute) return;
  const title = `The gateway’s clock is ${duration(Math.abs(ahead))} ${ahead > 0 ? 'ahead of' : 'behind'} yours.`;
  const details = [`It said ${moment(extent.now, minute)}. “Last hour” and “last seen” go by that clock.`];
  fill(notice, noticeElement({ kind: 'note', title, details, action: ['Hide', () => fill(notice)] }));
}
