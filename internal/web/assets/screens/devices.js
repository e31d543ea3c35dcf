// The devices: which are failing, and which have gone quiet. "Fleet" means devices here, unlike in fleet.js.

import { current, linkWith, pick, update } from '../lib/address.js';
import { get } from '../lib/api.js';
import { button, fill, h, icon, select, stat, table } from '../lib/dom.js';
import { ago, count, date, day, hour, minute, moment, number } from '../lib/format.js';
import { chosenGateways } from '../lib/gateways.js';
import { deviceLink } from '../parts/links.js';
import { Loader } from '../parts/loader.js';
import { empty, Notices } from '../parts/notices.js';

/** @type {Map<string, [label: string, span: number]>} */
const silences = new Map([
  ['15m', ['15 minutes', 15 * minute]],
  ['1h', ['an hour', hour]],
  ['6h', ['6 hours', 6 * hour]],
  ['1d', ['a day', day]],
  ['7d', ['a week', 7 * day]],
]);
const columns = { device: 'Device', type: 'Type', last: 'Last record', errors: 'Errors', records: 'Records', first: 'First record' };
const pageSize = 100;
const mostShown = 2000;

function state() {
  const { params } = current();
  const silent = params.get('silent') ?? '';
  return {
    ...pick(['match', 'show', 'reverse']),
    gateway: chosenGateways(),
    sort: params.get('sort') ?? 'errors',
    silent: silences.has(silent) ? silent : '1h',
    limit: Number(params.get('limit') ?? pageSize),
  };
}

/** @returns {import('../shell.js').Screen} */
export function devices() {
  const notices = new Notices();
  const results = h('div', 'stack');
  const loader = new Loader(results, notices);
  let timer = 0;
  const oninput = () => {
    clearTimeout(timer);
    timer = window.setTimeout(() => update({ match: find.value.trim() || null, limit: null }, current().params.has('match')), 200);
  };
  const find = h('input', {
    id: 'find',
    'aria-label': 'Find a device',
    placeholder: 'Find a device by id or type',
    autocomplete: 'off',
    oninput,
  });
  const choices = [...silences].map(([value, [label]]) => [value, `Silent after ${label}`]);
  const silence = select('Silence', choices, (silent) => update({ silent }));
  const toolbar = h('div', 'toolbar', h('div', 'searchbox', icon('search'), find), h('div', 'controls', silence));
  return {
    content: [h('h1', 'unseen', 'Devices'), toolbar, notices.element, results],
    show() {
      const asked = state();
      const match = current().params.get('match') ?? '';
      if (find.value.trim() !== match) find.value = match;
      silence.value = asked.silent;
      loader.load(asked, async (signal) => {
        /** @type {Fleet} */
        const fleet = await get('page/fleet', asked, signal);
        fill(results, tabs(fleet), h('section', 'card list', fleet.devices.length ? list(fleet) : nobody(fleet, match)));
        return fleet;
      });
    },
    leave: () => clearTimeout(timer),
  };
}

/** @param {Fleet} fleet */
function tabs({ total, with_errors: failing, silent, first }) {
  const shown = current().params.get('show');
  /**
   * @param {string | null} show
   * @param {HTMLElement} figure
   */
  const tab = (show, figure) =>
    h('a', { id: `show-${show}`, href: linkWith({ show, limit: null }), 'aria-current': String(show === shown) }, figure);
  return h(
    'nav',
    { class: 'stats tabs', 'aria-label': 'Kinds of device' },
    tab(null, stat('Devices', number(total))),
    tab('errors', stat('With errors', number(failing), first && `at any time since ${date(first)}`, failing ? 'bad' : '')),
    tab('silent', stat('Silent', number(silent), `for ${silences.get(state().silent)?.[0]} or more`, silent ? 'wary' : '')),
  );
}

/**
 * @param {Fleet} fleet
 * @param {string} match
 */
function nobody({ total }, match) {
  if (total) return empty(current().params.get('show') === 'silent' ? 'No device is silent' : 'No device has logged an error');
  return match ? empty('No device matches') : empty('No devices yet', 'A device shows here with its first record.');
}

/** @param {Fleet} fleet */
function list({ devices, picked, now }) {
  const { sort, silent, limit } = state();
  const isReversed = current().params.has('reverse');
  const heads = Object.entries(columns).map(([name, label]) => {
    const href = linkWith({ sort: name, reverse: name === sort && !isReversed ? 'true' : null });
    const order = ['device', 'type'].includes(name) === isReversed ? 'descending' : 'ascending';
    return h('th', { class: name, 'aria-sort': name === sort && order }, h('a', { id: `sort-${name}`, href }, label));
  });
  const rows = devices.map(({ gateway, device, type, first, last, records, errors, received }) => {
    const [isSilent, looksSilent] = [received, last].map(
      (time) => Date.parse(now) - Date.parse(time) >= (silences.get(silent)?.[1] ?? hour),
    );
    return h(
      'tr',
      {},
      h('td', 'device', deviceLink({ device, gateway })),
      h('td', 'type', h('span', 'value', type)),
      h(
        'td',
        { class: 'last', title: moment(last) },
        h('i', `dot ${isSilent ? 'wary' : 'good'}`),
        ago(last, now),
        isSilent && h('span', { class: 'tag wary', title: `Nothing has arrived since ${moment(received)}` }, 'silent'),
        looksSilent && !isSilent && h('span', 'tag arrived', `arrived ${ago(received, now)}`),
      ),
      h('td', `errors ${errors ? 'bad' : 'zero'}`, number(errors)),
      h('td', 'records', number(records)),
      h('td', { class: 'first', title: moment(first) }, date(first)),
    );
  });
  const showMore = button('Show more', () => update({ limit: Math.min(mostShown, 2 * limit) }, true));
  showMore.id = 'more';
  const advice = limit < mostShown ? showMore : 'Search or sort to see the others.';
  const foot = picked > devices.length && h('div', 'more hint', `${number(devices.length)} of ${count(picked, 'device')}. `, advice);
  return [table(heads, rows, 'fleet'), foot];
}
