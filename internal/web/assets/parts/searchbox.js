// The search box: the filters in force, and completion of the next.

import { current, pick, update } from '../lib/address.js';
import { get } from '../lib/api.js';
import { fill, h, icon, iconButton } from '../lib/dom.js';
import { adding, chipNames } from '../lib/filters.js';
import { deviceTyped, suggest } from './suggest.js';

/** @type {Record<string, string>} */
const chipLabels = { q: 'contains', not: 'without' };
const typingPause = 150;

export class SearchBox {
  #chips = h('span', 'chips');
  #list = h('ul', { id: 'suggestions', class: 'popup', role: 'listbox', 'aria-label': 'Suggestions', hidden: true });
  #input = h('input', {
    id: 'find',
    role: 'combobox',
    'aria-label': 'Search',
    'aria-controls': 'suggestions',
    'aria-expanded': 'false',
    autocomplete: 'off',
    autocapitalize: 'off',
    spellcheck: 'false',
    enterkeyhint: 'search',
    oninput: () => this.#complete(),
    onclick: () => this.#complete(),
    onblur: () => this.#close(),
    onkeydown: (/** @type {KeyboardEvent} */ event) => this.#press(event),
  });
  element = h('div', 'searchbox', icon('search'), this.#chips, this.#input, this.#list);

  /** @type {import('./suggest.js').Suggestion[]} */
  #suggestions = [];
  #chosen = -1;
  /** @type {Name[]} */
  #names = [];
  #namesScope = '';
  #learning = Promise.resolve();
  /** @type {string[]} */
  #devices = [];
  #timer = 0;

  show() {
    const filters = [...current().params].filter(([name]) => chipNames.includes(name));
    const chips = filters.map(([name, value]) => {
      const label = chipLabels[name] ?? name;
      const remove = iconButton('close', `Remove ${label} ${value}`, () => this.#remove(name, value));
      return h('span', 'chip', h('span', 'kind', label), h('span', { class: 'value', title: value }, value), remove);
    });
    fill(this.#chips, chips);
    this.#input.placeholder = chips.length ? 'Add a filter' : 'Search text, a device, or temp>30';
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  #remove(name, value) {
    update({ [name]: pick([name])[name].filter((other) => other !== value) });
  }

  #complete() {
    this.#chosen = this.#input.value.trim() ? 0 : -1;
    this.#open();
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.#learnDevices(), typingPause);
    this.#learnNames();
  }

  // If these fail there is no completion, and the search itself will say why.
  #learnNames() {
    const scope = pick(['stream', 'device', 'type', 'module', 'until']);
    if (JSON.stringify(scope) === this.#namesScope) return;
    this.#namesScope = JSON.stringify(scope);
    this.#learning = get('page/names', scope)
      .catch(() => [])
      .then((/** @type {Name[]} */ names) => {
        this.#names = names;
        if (!this.#list.hidden) this.#open();
      });
  }

  async #learnDevices() {
    const typed = this.#input.value.trim();
    if (!typed) return;
    /** @type {Fleet | undefined} */
    const fleet = await get('page/fleet', { match: deviceTyped(typed), limit: 8 }).catch(() => undefined);
    if (typed !== this.#input.value.trim()) return;
    this.#devices = fleet?.devices.map(({ device }) => device) ?? [];
    if (!this.#list.hidden) this.#open();
  }

  #open() {
    const moved = this.#chosen > 0 && JSON.stringify(this.#suggestions[this.#chosen]);
    this.#suggestions = suggest(this.#input.value.trim(), this.#names, this.#devices);
    // A reply that comes late must not put another filter under the user's choice.
    if (moved) this.#chosen = Math.max(0, this.#suggestions.map((s) => JSON.stringify(s)).indexOf(moved));
    const options = this.#suggestions.map((suggestion, i) => {
      /** @param {MouseEvent} event */
      const onmousedown = (event) => {
        event.preventDefault(); // which keeps the focus in the box
        this.#choose(suggestion);
      };
      const attributes = { id: `suggestion-${i}`, class: 'item', role: 'option', onmousedown };
      return h('li', attributes, h('span', 'kind', suggestion.kind), h('span', 'value', suggestion.text));
    });
    fill(this.#list, options);
    this.#list.hidden = false;
    this.#input.ariaExpanded = 'true';
    this.#highlight(this.#chosen);
  }

  /** @param {number} chosen */
  #highlight(chosen) {
    this.#chosen = chosen;
    for (const [i, option] of [...this.#list.children].entries()) option.ariaSelected = String(i === chosen);
    this.#input.setAttribute('aria-activedescendant', chosen < 0 ? '' : `suggestion-${chosen}`);
  }

  #close() {
    this.#list.hidden = true;
    this.#input.ariaExpanded = 'false';
  }

  /** @param {import('./suggest.js').Suggestion} suggestion */
  #choose({ filter, text }) {
    this.#input.value = filter ? '' : text;
    if (!filter) return this.#complete();
    this.#close();
    update(adding(filter));
  }

  /** Whether "temp>30" is a field or a text depends on the names, so a quick Enter waits for them. */
  async #enter() {
    const typed = this.#input.value.trim();
    if (this.#chosen > 0 || !/[=<>]/.test(typed)) return this.#choose(this.#suggestions[this.#chosen]);
    this.#input.value = '';
    this.#close();
    await this.#learning;
    const [{ filter }] = suggest(typed, this.#names, this.#devices);
    if (filter && this.element.isConnected) update(adding(filter));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.isComposing) return;
    const last = [...current().params].findLast(([name]) => chipNames.includes(name));
    const isArrow = event.key === 'ArrowDown' || event.key === 'ArrowUp';
    if (this.#list.hidden && (isArrow || (event.key === 'Enter' && this.#input.value.trim()))) this.#complete();
    const count = this.#suggestions.length;
    if (isArrow) this.#highlight(event.key === 'ArrowUp' ? (Math.max(0, this.#chosen) + count - 1) % count : (this.#chosen + 1) % count);
    else if (event.key === 'Enter' && !this.#list.hidden && this.#chosen >= 0) this.#enter();
    else if (event.key === 'Escape' && !this.#list.hidden) this.#close();
    else if (event.key === 'Backspace' && !this.#input.value && last && !event.repeat) this.#remove(...last);
    else return;
    event.preventDefault();
  }
}
