// Building elements. Every string becomes a text node or an attribute's value, so data is never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: never) => unknown)>} Attributes */

// Control codes would be invisible, and those that set the direction would reorder the text around them.
const unprintable = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** @param {string} text */
function printable(text) {
  return text.replaceAll('\r\n', '\n').replace(unprintable, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/**
 * Replaces an element's children. Focus that was among them goes to the new one with the same id, or else to the parent.
 * @param {Element} parent
 * @param {...(Child | Child[])} children
 */
export function fill(parent, ...children) {
  const nodes = children.flat().filter((child) => !!child);
  const focused = parent.contains(document.activeElement) && parent !== document.activeElement ? document.activeElement : null;
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (nodes).map((node) => (typeof node === 'string' ? printable(node) : node)));
  if (focused) takeFocus(focused.isConnected ? focused : (focused.id && document.getElementById(focused.id)) || parent);
}

/**
 * Focuses any element, so that the next Tab goes on from there.
 * @param {Element} element
 */
export function takeFocus(element) {
  if (!(element instanceof HTMLElement) || element === document.body) return;
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/**
 * Makes an element. An attribute named like "onclick" takes a listener, and one that is false is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes or just the class
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === 'string' ? { class: attributes } : attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? '' : String(value));
  }
  fill(element, ...children);
  return element;
}

const icons = {
  search: 'M11 18a7 7 0 1 0 0-14 7 7 0 0 0 0 14zM20 20l-4-4',
  devices: 'M7 7h10v10H7zM10 7V4M14 7V4M10 20v-3M14 20v-3M7 10H4M7 14H4M20 10h-3M20 14h-3',
  views: 'M4 5h16v14H4zM4 10h16M10 10v9',
  sql: 'M5 7l5 5-5 5M13 17h6',
  storage: 'M5 6c0-3 14-3 14 0s-14 3-14 0v12c0 3 14 3 14 0V6M5 12c0 3 14 3 14 0',
  alerts: 'M6 17v-6a6 6 0 0 1 12 0v6l1.5 1.5h-15zM10 21h4',
  fleet: 'M9 4h6v5H9zM3 15h6v5H3zM15 15h6v5h-6zM12 9v3M6 15v-3h12v3',
  kinds: 'M4 6h16M8 10h12M4 15h16M8 19h12',
  close: 'M7 7l10 10M17 7L7 17',
  download: 'M12 4v11M7 11l5 5 5-5M5 20h14',
  live: 'M3 12h4l3-7 4 14 3-7h4',
  theme: 'M20 14A8 8 0 0 1 10 4a8 8 0 1 0 10 10z',
  keys: 'M3 7h18v11H3zM7 11h.1M12 11h.1M17 11h.1M8 15h8',
  cold: 'M7 18a4 4 0 0 1-.5-8 5.5 5.5 0 0 1 10.7-1A4.5 4.5 0 0 1 17 18z',
  warning: 'M12 4l9 16H3zM12 10v4M12 17h.1',
  info: 'M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18zM12 11v5M12 8h.1',
  clock: 'M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18zM12 7v5l3 2',
  check: 'M5 13l4 4L19 7',
  widen: 'M11 18a7 7 0 1 0 0-14 7 7 0 0 0 0 14zM20 20l-4-4M8 11h6',
  filter: 'M4 5h16l-6 8v6l-4-2v-4z',
  refresh: 'M19 12a7 7 0 1 1-2.5-5.4M17 3v4h-4',
};

/** @typedef {keyof typeof icons} Icon */

/** @param {Icon} name */
export function icon(name) {
  const [svg, path] = ['svg', 'path'].map((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag));
  path.setAttribute('d', icons[name]);
  svg.setAttribute('viewBox', '0 0 24 24');
  svg.setAttribute('class', 'icon');
  svg.setAttribute('aria-hidden', 'true');
  svg.append(path);
  return svg;
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function button(label, onclick) {
  return h('button', { type: 'button', class: 'button', onclick }, label);
}

/**
 * A button that shows only an icon.
 * @param {Icon} name
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function iconButton(name, label, onclick) {
  return h('button', { type: 'button', class: 'icon-button', 'aria-label': label, title: label, onclick }, icon(name));
}

/**
 * @param {string} label
 * @param {string[][]} choices pairs of value and text
 * @param {(value: string) => unknown} choose
 */
export function select(label, choices, choose) {
  const options = choices.map(([value, text]) => h('option', { value }, text));
  const element = h('select', { 'aria-label': label }, options);
  element.addEventListener('change', () => choose(element.value));
  return element;
}

/**
 * @param {string} title
 * @param {...(Child | Child[])} content
 */
export function card(title, ...content) {
  return h('section', { class: 'card', 'aria-label': title }, h('h2', {}, title), ...content);
}

/**
 * A figure with its name.
 * @param {string} label
 * @param {string} value
 * @param {string} [detail]
 * @param {string} [tone] a class
 */
export function stat(label, value, detail, tone = '') {
  return h('div', `stat ${tone}`, h('span', 'label', label), h('strong', {}, value), h('span', 'detail', detail));
}

/**
 * A table that scrolls sideways by itself.
 * @param {HTMLTableCellElement[]} heads
 * @param {HTMLTableRowElement[]} rows
 * @param {string} [kind] a class
 */
export function table(heads, rows, kind = '') {
  return h('div', 'table', h('table', kind, h('thead', {}, h('tr', {}, heads)), h('tbody', {}, rows)));
}

/**
 * An id that is cut in the middle if it has no room, since those of one maker differ only at the end.
 * @param {string} id
 */
export function identifier(id) {
  const letters = [...id];
  const end = letters.splice(letters.length > 10 ? -6 : letters.length).join('');
  return h('span', { class: 'identifier', title: id }, h('span', 'value', letters.join('')), end && h('span', 'end', end));
}
