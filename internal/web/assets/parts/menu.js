// A button that opens a small panel.

import { h } from '../lib/dom.js';

/**
 * @param {import('../lib/dom.js').Child[]} label
 * @param {...(import('../lib/dom.js').Child | import('../lib/dom.js').Child[])} content
 */
export function menu(label, ...content) {
  return h('details', 'menu', h('summary', 'button', label), h('div', 'popup', ...content));
}

/**
 * Closes the open menus, and reports whether there were any.
 * @param {EventTarget | null} [except] a menu that holds this stays open
 */
export function closeMenus(except) {
  const open = [...document.querySelectorAll('details.menu[open]')].filter((m) => !(except instanceof Node && m.contains(except)));
  for (const element of open) {
    if (element.contains(document.activeElement)) element.querySelector('summary')?.focus();
    element.removeAttribute('open');
  }
  return open.length > 0;
}

/**
 * @param {string} label
 * @param {() => unknown} choose
 */
export function menuItem(label, choose) {
  const onclick = () => {
    closeMenus();
    choose();
  };
  return h('button', { type: 'button', class: 'item', onclick }, label);
}
