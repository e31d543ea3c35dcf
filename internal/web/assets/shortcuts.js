// Keys that work on every screen.

import { current, reload } from './lib/address.js';
import { h, icon } from './lib/dom.js';
import { closeMenus, menu } from './parts/menu.js';
import { closeRecord } from './parts/record.js';
import { moveInList } from './parts/rows.js';

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement | null} */ (document.querySelector(selector));

/** @param {1 | -1} direction */
function move(direction) {
  const list = find('.list .rows');
  if (list) moveInList(list, direction);
}

function back() {
  if (closeMenus()) return;
  if (current().params.has('record')) closeRecord();
  else find('#find')?.blur();
}

/** @type {{keys: string[], does: string, act: (key: string) => unknown}[]} */
const shortcuts = [
  { keys: ['/'], does: 'Type a search', act: () => find('#find')?.focus() },
  { keys: ['j', 'k'], does: 'Next and previous record', act: (key) => move(key === 'j' ? 1 : -1) },
  { keys: ['Escape'], does: 'Close the record', act: back },
  { keys: ['-'], does: 'Zoom out', act: () => find('[aria-label="Zoom out"]')?.click() },
  { keys: ['l'], does: 'Follow live', act: () => find('button.live')?.click() },
  { keys: ['r'], does: 'Refresh', act: reload },
  { keys: ['1', '2', '3', '4', '5', '6', '7'], does: 'Go to a screen', act: (key) => find(`.screens a:nth-child(${key})`)?.click() },
  { keys: ['?'], does: 'Show these keys', act: () => find('.shortcuts summary')?.click() },
];

export function shortcutList() {
  const lines = shortcuts.map(({ keys, does }) => h('div', {}, h('dt', {}, does), h('dd', {}, ...keys.map((key) => h('kbd', {}, key)))));
  const element = menu([icon('keys'), h('span', 'unseen', 'Keyboard shortcuts')], h('dl', {}, lines));
  element.classList.add('shortcuts');
  return element;
}

export function startShortcuts() {
  addEventListener('pointerdown', (event) => closeMenus(event.target));
  addEventListener('keydown', (event) => {
    const isTyping = event.target instanceof Element && event.target.matches('input, textarea, select') && event.key !== 'Escape';
    const shortcut = shortcuts.find(({ keys }) => keys.includes(event.key));
    if (!shortcut || isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    shortcut.act(event.key);
  });
}
