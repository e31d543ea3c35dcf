// Where the bytes and the money go.

import { link } from '../lib/address.js';
import { card, h, table } from '../lib/dom.js';
import { bytes, day, number, sentence } from '../lib/format.js';
import { fromWallClock } from '../lib/zone.js';
import { bars } from './bars.js';
import { barChart } from './chart.js';
import { deviceLink } from './links.js';

const daysShown = 90;

/** @type {Record<string, string>} */
const costNames = {
  flash: 'Flash',
  storage: 'Cold storage',
  uplink: 'Uplink, both ways',
  download: 'Downloads',
  writes: 'Write requests',
  reads: 'Read requests',
};

/** @param {Usage} usage */
export function usageCards(usage) {
  /**
   * @param {string} title
   * @param {Share[] | null} shares
   * @param {(share: Share) => string | Node} name
   */
  const ranking = (title, shares, name) =>
    card(
      title,
      bars(
        (shares ?? [])
          .toSorted((a, b) => b.bytes - a.bytes)
          .map((share) => ({ name: name(share), value: share.bytes, text: bytes(share.bytes) })),
      ),
    );
  const isOneStream = usage.streams?.length === 1;
  const rankings = [
    ranking('Streams', usage.streams, ({ name }) => h('a', { href: link('search', { stream: name }) }, name)),
    ranking('Busiest devices', usage.devices, ({ name }) => deviceLink({ device: name })),
    ranking('Largest fields', usage.fields, ({ name, stream }) => h('span', {}, name, !isOneStream && h('span', 'hint', ` ${stream}`))),
  ];
  const footnotes = h('p', 'hint footnotes', (usage.estimates ?? []).map(sentence).join(' '));
  return [h('div', 'grid', growth(usage), cost(usage)), h('div', 'grid', rankings), footnotes];
}

/** @param {Usage} usage */
function growth({ days, total, cost }) {
  // Days are UTC's. Each is drawn at the same date here, so that it keeps its name.
  const stored = new Map((days ?? []).map(({ name, bytes }) => [Date.parse(name), bytes]));
  if (!stored.size) return null;
  const dates = [...stored.keys()];
  const last = dates.findLast((time) => time <= Date.now() + day) ?? dates[dates.length - 1];
  const length = Math.max(7, Math.min(daysShown, (last - dates[0]) / day + 1));
  const shown = Array.from({ length }, (_, i) => last - (length - 1 - i) * day);
  const times = shown.map((time) => fromWallClock(time));
  const frame = { label: 'Bytes stored for each day', since: times[0], until: times[length - 1] + day, times, step: day, isBytes: true };
  const rise = cost.growth?.stream;
  const remarks = [
    total.raw_bytes &&
      total.ratio &&
      `${bytes(total.raw_bytes)} as sent takes ${bytes(total.bytes)}, ${total.ratio.toFixed(1)} times less.`,
    rise && `The stream ${rise.name} grew most, from ${bytes(rise.before)} to ${bytes(rise.now)} a day.`,
    stored.size > shown.filter((time) => stored.has(time)).length && 'Some days lie outside the chart.',
  ];
  const chart = barChart(frame, [{ name: 'stored', colour: 'series-0', values: shown.map((time) => stored.get(time) ?? 0) }]);
  return card('Growth by day', chart, h('p', 'hint', 'Days are in UTC. ', remarks.filter(Boolean).join(' ')));
}

/** @param {Usage} usage */
function cost({ cost: { items, total, currency, budget, flag }, traffic, billed_traffic: billed }) {
  /** @param {number} amount */
  const money = (amount) => `${amount > 0 && amount < 0.005 ? '< 0.01' : amount.toFixed(2)} ${currency}`;
  const rows = (items ?? []).map(({ name, quantity, unit, cost }) =>
    h(
      'tr',
      {},
      h('td', {}, costNames[name] ?? name),
      h('td', 'number hint', unit === 'GiB' ? bytes(quantity * 2 ** 30) : number(Math.round(quantity))),
      h('td', 'number', money(cost)),
    ),
  );
  const verdict = flag && h('span', `tag ${flag === 'over' ? 'bad' : ''}`, `${flag} budget`);
  const sum = h(
    'tr',
    {},
    h('td', {}, h('b', {}, 'Total'), verdict),
    h('td', 'number hint', !!budget && `of ${money(budget)}`),
    h('td', 'number', h('b', {}, money(total))),
  );
  const heads = [h('th', {}, 'Item'), h('th', 'number', 'Amount'), h('th', 'number', 'Cost')];
  const free = traffic.uploaded_bytes + traffic.downloaded_bytes - billed.uploaded_bytes - billed.downloaded_bytes;
  const moved = `So far this month: ${bytes(billed.uploaded_bytes)} uploaded, ${bytes(billed.downloaded_bytes)} downloaded.`;
  const unbilled = free > 0 && ` Another ${bytes(free)} went to or from a folder, which costs nothing.`;
  return card('Cost this month, forecast', table(heads, [...rows, sum]), h('p', 'hint', moved, unbilled));
}
