// Views: records in their readers' own words, with no query to write.

import { current, link, pick, update, visit } from '../lib/address.js';
import { get, session } from '../lib/api.js';
import { fill, h, icon, table } from '../lib/dom.js';
import { chosenRange, common, rangeNames } from '../lib/filters.js';
import { moment } from '../lib/format.js';
import { oneGateway } from '../lib/gateways.js';
import { difference } from '../parts/changes.js';
import { downloads } from '../parts/downloads.js';
import { endless, Loader } from '../parts/loader.js';
import { empty, Notices } from '../parts/notices.js';
import { rangePicker } from '../parts/range.js';

const filterNames = ['view', 'q', 'device'];
/** A text up to this long, such as a value and its unit, is kept on one line. */
const shortText = 16;

/** @returns {import('../shell.js').Screen} */
export function views() {
  const notices = new Notices();
  const chooser = h('nav', { class: 'chooser', 'aria-label': 'Views' });
  const description = h('p', 'description');
  const results = h('div', 'stack');
  const loader = new Loader(results, notices);
  const query = () => ({ ...pick(filterNames), ...chosenRange(), ...common() });
  const range = rangePicker('All time');
  const saver = downloads(['csv'], async () => query(), notices);
  const [text, device] = [
    ['q', 'Search for text'],
    ['device', 'Device, such as pump-*'],
  ].map(([name, placeholder]) => {
    const input = h('input', {
      'aria-label': placeholder,
      placeholder,
      autocomplete: 'off',
      autocapitalize: 'off',
      enterkeyhint: 'search',
    });
    input.addEventListener('change', () => update({ [name]: input.value.trim() || null }));
    return input;
  });
  text.id = 'find';
  const boxes = [h('div', 'searchbox', icon('search'), text), h('div', 'searchbox narrow', icon('devices'), device)];
  const toolbar = h('div', { class: 'toolbar', hidden: true }, boxes, h('div', 'controls', range.element, saver.element));

  /** @param {AbortSignal} signal */
  async function showView(signal) {
    /** @type {{views: ViewInfo[] | null}} */
    const { views } = await get('views', { gateway: oneGateway() }, signal);
    const name = current().params.get('view');
    toolbar.hidden = !views?.length;
    if (!views?.length) {
      const advice = h('p', {}, 'A view shows records with plain labels and translated values. Add one to the configuration:');
      const isOfHub = session.isHub && !oneGateway();
      fill(results, h('section', 'card', empty(isOfHub ? 'The hub has no views' : 'No views yet', advice, h('code', {}, '[views.NAME]'))));
      return { notes: isOfHub ? ['a gateway may have views of its own: choose one to see them'] : [] };
    }
    if (!name) {
      visit(link('views', { ...pick(), view: views[0].name }), true);
      return {};
    }
    const tabs = views.map((view) => {
      const href = link('views', { view: view.name, ...pick(['device', ...rangeNames]) });
      return h('a', { id: `view-${view.name}`, href, 'aria-current': String(view.name === name) }, view.title);
    });
    fill(chooser, tabs);
    fill(description, views.find((view) => view.name === name)?.description);
    return showRecords(results, query(), signal);
  }

  return {
    content: [h('h1', 'unseen', 'Views'), chooser, description, toolbar, notices.element, results],
    show() {
      text.value = current().params.get('q') ?? '';
      device.value = current().params.get('device') ?? '';
      range.show();
      saver.clear();
      loader.load(query(), showView);
    },
  };
}

/**
 * @param {HTMLElement} element
 * @param {import('../lib/api.js').Params} query
 * @param {AbortSignal} signal
 */
async function showRecords(element, query, signal) {
  /** @type {ViewPage & {view: ViewInfo}} */
  const page = await get('query', query, signal);
  const { view } = page;
  const isTable = view.layout === 'columns';
  const heads = [view.time_label, view.device_label, ...view.fields.map(({ label }) => label)].map((label) => h('th', {}, label));
  const frame = isTable ? h('section', 'card list', table(heads, [], 'view')) : h('div', 'cards');
  /** @param {ViewPage} page */
  const append = (page) => {
    (frame.querySelector('tbody') ?? frame).append(...page.records.map(isTable ? asLine : asCard));
    return page;
  };
  append(page);
  const older = endless('Show older', page.next, async (cursor, signal) => append(await get('query', { ...query, cursor }, signal)));
  const nothing = empty(page.gaps ? 'Nothing among the records that were read' : 'Nothing to show', 'Try a longer range, or no filter.');
  fill(element, page.records.length ? [frame, older] : h('section', 'card', nothing));
  return page;
}

/** @param {ViewRecord} record */
function asLine({ ts, device, cells }) {
  const values = cells.map((cell) => h('td', { 'data-label': cell.label }, h('div', {}, content(cell))));
  return h('tr', {}, h('td', 'when', moment(ts)), h('td', 'device', h('span', 'value', device)), values);
}

/** @param {ViewRecord} record */
function asCard({ ts, device, cells }) {
  const lines = cells.map((cell) => h('div', {}, h('dt', {}, cell.label), h('dd', {}, content(cell))));
  return h('article', 'card', h('header', {}, h('h2', 'value', device), h('time', { datetime: ts }, moment(ts))), h('dl', 'pairs', lines));
}

/** @param {string} [reason] */
function rawMark(reason = 'no translation is known') {
  return h('details', 'raw', h('summary', { class: 'tag wary', title: reason }, 'raw'), h('span', 'hint', reason));
}

/** @param {Cell} cell */
function content({ text, changes, untranslated, reason }) {
  if (changes?.length) return changes.map((c) => difference(c.label, c.op, c.old_text, c.new_text, c.untranslated && rawMark(reason)));
  return [
    text ? h('span', text.length > shortText ? 'text' : 'text short', text) : h('span', 'hint', '–'),
    untranslated && rawMark(reason),
  ];
}
