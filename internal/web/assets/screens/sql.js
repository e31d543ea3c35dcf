// SQL: a statement, and its answer as a table and a chart.

import { current, link, reload, update } from '../lib/address.js';
import { get } from '../lib/api.js';
import { button, fill, h, table } from '../lib/dom.js';
import { csv, save } from '../lib/download.js';
import { common } from '../lib/filters.js';
import { count, duration, number, plain, second, stamp } from '../lib/format.js';
import { endless, Loader } from '../parts/loader.js';
import { empty, Notices } from '../parts/notices.js';
import { isTime, plot } from '../parts/plot.js';

const examples = {
  'Records by hour':
    "SELECT time_bucket('1h', ts) AS hour, level, count(*) AS records\nFROM logs\nWHERE ts >= now() - INTERVAL '7 days'\nGROUP BY hour, level",
  'Most errors': "SELECT device, count(*) AS errors\nFROM logs\nWHERE level >= 'error'\nGROUP BY device ORDER BY errors DESC LIMIT 20",
  'Newest records': 'SELECT * FROM logs LIMIT 50',
  Columns: 'DESCRIBE logs',
  Tables: 'SHOW TABLES',
};
const rowsAtOnce = 200;
const keptDrafts = 20;

/**
 * Edits that were not run, oldest first. The key is the statement that was in the address during the edit.
 * @returns {Map<string, string>}
 */
const drafts = () => new Map(JSON.parse(sessionStorage.getItem('drafts') ?? '[]'));

/**
 * @param {string} over
 * @param {string} text none, to forget it
 */
function saveDraft(over, text) {
  const others = [...drafts()].filter(([statement]) => statement !== over).slice(-keptDrafts);
  sessionStorage.setItem('drafts', JSON.stringify(text.trim() && text !== over ? [...others, [over, text]] : others));
}

/** @returns {import('../shell.js').Screen} */
export function sql() {
  const notices = new Notices();
  const results = h('div', 'stack');
  const loader = new Loader(results, notices);
  const asked = () => current().params.get('q') ?? '';
  function run() {
    const q = editor.value.trim();
    saveDraft(asked(), '');
    if (q === asked()) reload();
    else update({ q: q || null });
  }
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && run();
  const placeholder = 'SELECT device, count(*) FROM logs GROUP BY device';
  const editor = h('textarea', {
    id: 'find',
    'aria-label': 'Statement',
    rows: 5,
    spellcheck: 'false',
    autocapitalize: 'off',
    placeholder,
    onkeydown,
  });
  editor.addEventListener('input', () => saveDraft(asked(), editor.value));
  const toDraft = h('a', {}, 'Your draft');
  const links = Object.entries(examples).map(([name, q]) => h('a', { href: link('sql', { q }) }, name));
  const start = h('button', { type: 'button', class: 'button primary', onclick: run }, 'Run', h('kbd', 'optional', 'Ctrl ↵'));
  const foot = h('footer', {}, h('nav', { 'aria-label': 'Examples' }, h('span', 'hint', 'Try'), links, toDraft), start);
  /** @type {string | undefined} */
  let shown;
  return {
    content: [h('h1', 'unseen', 'SQL'), h('section', 'card editor', editor, foot), notices.element, results],
    show() {
      const q = asked();
      if (q !== shown) editor.value = drafts().get(q) ?? q;
      shown = q;
      const over = [...drafts().keys()].findLast((statement) => statement !== q);
      toDraft.hidden = over === undefined;
      toDraft.href = link('sql', { q: over || null });
      loader.load(q, async (signal) => {
        if (q) return showAnswer(results, q, signal);
        fill(
          results,
          empty('Each stream is a table, and each field a column', 'An answer that starts with a time or a name is also drawn.'),
        );
        return {};
      });
    },
  };
}

/**
 * @param {HTMLElement} element
 * @param {string} q
 * @param {AbortSignal} signal
 */
async function showAnswer(element, q, signal) {
  if (/^insert\b/i.test(q)) throw new Error('the page only reads: run INSERT with edgelog sql');
  const began = performance.now();
  /** @type {Table} */
  const answer = await get('sql', { q, zoned: 'true', keys: 'true', ...common() }, signal);
  const { columns, rows } = answer;
  const chart = plot(answer);
  const heads = columns.map((name, i) => h('th', rows.some((row) => typeof row[i] === 'number') ? 'number' : '', name));
  const grid = table(heads, [], 'answer');
  const body = grid.querySelector('tbody') ?? grid;
  const append = () => {
    body.append(...rows.slice(body.children.length, body.children.length + rowsAtOnce).map((row) => h('tr', {}, row.map(cell))));
    return { next: body.children.length < rows.length ? String(body.children.length) : undefined };
  };
  const further = endless('Show more rows', append().next, async () => append());
  const took = h('span', 'hint', `in ${duration(performance.now() - began)}`);
  const download = button('Download CSV', () => save('edgelog.csv', [csv([columns, ...rows])]));
  const header = h('header', {}, h('h2', {}, count(rows.length, 'row')), took, download);
  const content = rows.length ? [header, grid, further] : empty('The answer has no rows');
  fill(element, chart && h('section', 'card plot', chart), h('section', { class: 'card list', 'aria-label': 'Answer' }, content));
  return answer;
}

/** @param {unknown} value */
function cell(value) {
  if (value === null) return h('td', 'null', 'NULL');
  if (typeof value === 'number') {
    const text = Number.isInteger(value) || Math.abs(value) >= 1e10 ? String(value) : String(Number(value.toPrecision(10)));
    return h('td', { class: 'number', title: number(value) }, text);
  }
  const text = plain(value);
  if (isTime(value)) return h('td', { class: 'when', title: text }, stamp(text, text.includes('.') ? 1 : second));
  return h('td', {}, h('div', 'text', text));
}
