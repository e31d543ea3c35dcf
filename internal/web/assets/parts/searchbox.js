// The search box: the filters in force, and completion of the next.

import { current, pick, update } from '../lib/address.js';
import { get } from '../lib/api.js';
import { fill, h, icon, iconButton } from '../lib/dom.js';
import { adding, chipNames, describe } from '../lib/filters.js';
import { causeOf, sentence } from '../lib/format.js';
import { chosenGateways } from '../lib/gateways.js';
import { beingTyped, offer, suggest } from './suggest.js';

/** @typedef {import('./suggest.js').Suggestion} Suggestion */

const typingPause = 150;
const namesLast = 30_000;

/**
 * What the server makes of a text: its filters, or else its mistake.
 * @param {string} text
 * @returns {Promise<Suggestion>}
 */
async function read(text) {
  /** @type {Reading<{name: string, value: string}[]>} */
  const { meaning, mistake = '' } = await get('page/parse/search', { text }).catch((error) => ({ mistake: causeOf(error) }));
  if (!meaning) return { words: [{ kind: 'not a filter', text: sentence(mistake.split('\n')[0]) }] };
  return offer(...meaning.map(({ name, value }) => /** @type {import('../lib/filters.js').Filter} */ ([name, value])));
}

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

  /** @type {Suggestion[]} */
  #suggestions = [];
  /** @type {Suggestion | undefined} what Enter does, once the server has said */
  #meaning;
  #entering = Promise.resolve();
  #chosen = -1;
  /** @type {Name[]} */
  #names = [];
  #namesScope = '';
  #namesAskedAt = 0;
  /** @type {string[]} */
  #devices = [];
  #timer = 0;

  show() {
    const filters = [...current().params].filter(([name]) => chipNames.includes(name));
    const chips = filters.map(([name, value]) => {
      const { kind, text } = describe([name, value]);
      const remove = iconButton('close', `Remove ${kind} ${value}`, () => this.#remove(name, value));
      return h('span', 'chip', h('span', 'kind', kind), h('span', { class: 'value', title: text }, text), remove);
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
    this.#meaning = undefined;
    this.#open();
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.#learnTyped(), typingPause);
    this.#learnNames();
  }

  // If these fail there is no completion, and the search itself will say why.
  #learnNames() {
    const scope = { ...pick(['stream', 'device', 'type', 'module', 'until']), gateway: chosenGateways() };
    if (JSON.stringify(scope) === this.#namesScope && performance.now() - this.#namesAskedAt < namesLast) return;
    this.#namesAskedAt = performance.now();
    this.#namesScope = JSON.stringify(scope);
    get('page/names', scope)
      .catch(() => [])
      .then((/** @type {Name[]} */ names) => {
        this.#names = names;
        if (!this.#list.hidden) this.#open();
      });
  }

  async #learnTyped() {
    const typed = this.#input.value.trim();
    if (!typed) return;
    const refresh = () => !this.#list.hidden && this.#open();
    const isCurrent = () => typed === this.#input.value.trim();
    const meaning = await read(typed);
    if (!isCurrent()) return;
    this.#meaning = meaning;
    refresh();
    /** @type {Fleet | undefined} */
    const fleet = await get('page/fleet', { match: beingTyped(typed).value, limit: 8, gateway: chosenGateways() }).catch(() => undefined);
    if (!isCurrent()) return;
    this.#devices = fleet?.devices.map(({ device }) => device) ?? [];
    refresh();
  }

  #open() {
    const typed = this.#input.value.trim();
    const moved = this.#chosen > 0 && JSON.stringify(this.#suggestions[this.#chosen]);
    const first = this.#meaning ?? { words: [{ kind: 'search for', text: typed }] };
    const likely = JSON.stringify(this.#meaning ?? offer(['q', typed]));
    const others = suggest(typed, this.#names, this.#devices).filter((other) => JSON.stringify(other) !== likely);
    this.#suggestions = typed ? [first, ...others] : others;
    // A reply that comes late must not put another filter under the user's choice.
    if (moved) this.#chosen = Math.max(0, [first, ...others].map((s) => JSON.stringify(s)).indexOf(moved));
    const options = this.#suggestions.map((suggestion, i) => {
      /** @param {MouseEvent} event */
      const onmousedown = (event) => {
        event.preventDefault(); // which keeps the focus in the box
        this.#choose(i);
      };
      const isMistake = suggestion === this.#meaning && !suggestion.filters;
      const attributes = { id: `suggestion-${i}`, class: isMistake ? 'item mistake' : 'item', role: 'option', onmousedown };
      const words = suggestion.words.map(({ kind, text }) => h('div', {}, h('span', 'kind', kind), h('span', 'value', text)));
      return h('li', attributes, words);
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

  /** @param {number} i */
  #choose(i) {
    if (i === 0 && this.#input.value.trim()) return this.#enter();
    const { filters, words } = this.#suggestions[i];
    this.#input.value = filters ? '' : words[0].text;
    if (!filters) return this.#complete();
    this.#close();
    update(adding(...filters));
  }

  /** Empties the box at once, so that the next filter can be typed, and gives the text back if it has a mistake. */
  #enter() {
    const typed = this.#input.value.trim();
    this.#input.value = '';
    this.#close();
    this.element.ariaBusy = 'true';
    const entering = this.#entering.then(async () => {
      const meaning = await read(typed);
      if (entering === this.#entering) this.element.ariaBusy = null;
      if (!this.element.isConnected) return;
      if (meaning.filters) return update(adding(...meaning.filters));
      this.#input.value = `${typed} ${this.#input.value}`.trim();
      this.#meaning = meaning;
      this.#chosen = 0;
      this.#open();
    });
    this.#entering = entering;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.isComposing) return;
    const last = [...current().params].findLast(([name]) => chipNames.includes(name));
    const isArrow = event.key === 'ArrowDown' || event.key === 'ArrowUp';
    if (this.#list.hidden && (isArrow || (event.key === 'Enter' && this.#input.value.trim()))) this.#complete();
    const count = this.#suggestions.length;
    if (isArrow) this.#highlight(event.key === 'ArrowUp' ? (Math.max(0, this.#chosen) + count - 1) % count : (this.#chosen + 1) % count);
    else if (event.key === 'Enter' && !this.#list.hidden && this.#chosen >= 0) this.#choose(this.#chosen);
    else if (event.key === 'Escape' && !this.#list.hidden) this.#close();
    else if (event.key === 'Backspace' && !this.#input.value && last && !event.repeat) this.#remove(...last);
    else return;
    event.preventDefault();
  }
}
