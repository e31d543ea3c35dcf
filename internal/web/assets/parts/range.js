// Choosing the range of time.

import { current, update } from '../lib/address.js';
import { get } from '../lib/api.js';
import { fill, h, icon } from '../lib/dom.js';
import { liveSpan } from '../lib/filters.js';
import { causeOf, iso, period, second, sentence, stamp } from '../lib/format.js';
import { zone } from '../lib/zone.js';
import { closeMenus, menu, menuItem } from './menu.js';

const presets = new Map([
  ['15m', 'Last 15 minutes'],
  ['1h', 'Last hour'],
  ['6h', 'Last 6 hours'],
  ['24h', 'Last 24 hours'],
  ['7d', 'Last 7 days'],
  ['30d', 'Last 30 days'],
  ['all', 'All time'],
]);

/**
 * @param {number} since
 * @param {number} until
 */
export function zoomTo(since, until) {
  const grain = until - since > 20 * second ? second : 1;
  update({ since: iso(Math.floor(since / grain) * grain), until: iso(Math.ceil(until / grain) * grain), live: null });
}

/**
 * The time of an end of the range, or NaN if it is not in UTC and so is the server's to read.
 * @param {string} text
 */
const timeOf = (text) => (/^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(text) ? Date.parse(text) : Number.NaN);

/** @param {string} text */
const readable = (text) => (timeOf(text) ? stamp(timeOf(text), timeOf(text) % second ? 1 : second) : text);

/** @param {string} since */
function choosePreset(since) {
  const keepsFollowing = liveSpan() && since && since !== 'all';
  update(keepsFollowing ? { live: since } : { since: since || null, until: null, live: null });
}

/** @param {string} unset what no range in the address means */
export function rangePicker(unset) {
  const label = h('span');
  const from = h('input', { placeholder: '2027-01-02 10:00', autocomplete: 'off' });
  const to = h('input', { placeholder: 'now', autocomplete: 'off' });
  const problem = h('p', { class: 'mistake', role: 'alert', hidden: true });
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    form.ariaBusy = 'true';
    const typed = { from: from.value, to: to.value, timezone: zone };
    /** @type {Reading<{since?: string, until?: string}>} */
    const { meaning, mistake = '' } = await get('page/parse/range', typed).catch((error) => ({ mistake: causeOf(error) }));
    form.ariaBusy = null;
    problem.hidden = !mistake;
    if (!meaning) return fill(problem, sentence(mistake));
    closeMenus();
    if (form.isConnected) update({ since: meaning.since, until: meaning.until, live: null });
  };
  const choices = new Map([...(unset === presets.get('all') ? [] : [/** @type {const} */ (['', unset])]), ...presets]);
  const items = [...choices].map(([since, name]) => menuItem(name, () => choosePreset(since)));
  const form = h(
    'form',
    { onsubmit },
    h('label', {}, 'From', from),
    h('label', {}, 'To', to),
    problem,
    h('button', 'button primary', 'Apply'),
    h('p', 'hint', `Times are in ${zone}. A date in To includes that day. A span such as 90m counts back from the gateway’s clock.`),
  );
  const element = menu([icon('clock'), label], h('div', 'presets', items), form);
  element.classList.add('range');

  function show() {
    const [since, until = ''] = liveSpan() ? [liveSpan() ?? ''] : ['since', 'until'].map((name) => current().params.get(name) ?? '');
    from.value = since === 'all' ? '' : readable(since);
    to.value = readable(until);
    if (timeOf(since) && timeOf(until)) fill(label, period(timeOf(since), timeOf(until)));
    else if (until) fill(label, from.value ? `${from.value} – ${to.value}` : `Before ${to.value}`);
    else fill(label, since ? (presets.get(since) ?? `Since ${from.value}`) : unset);
  }
  return { element, show };
}
