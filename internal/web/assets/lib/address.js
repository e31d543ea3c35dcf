// The page's state, which is all in the address: #/SCREEN?NAME=VALUE&…
// Four short names: record is the cursor of the open record, of is its device, and at is its gateway.
// On a device's screen, on is that device's gateway.

import { encode } from './api.js';

/** @typedef {import('./api.js').Params} Params */

/** These hold for every screen, so a link keeps them unless it names them. */
const everywhere = ['tz', 'gateway'];

export function current() {
  const [, screen = '', query = ''] = /^#\/([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { screen, params: new URLSearchParams(query) };
}

/**
 * @param {string} screen
 * @param {Params} [params]
 */
export function link(screen, params = {}) {
  const all = encode({ ...pick(everywhere), ...params });
  const ordered = new URLSearchParams([...all].toSorted(([a], [b]) => everywhere.indexOf(a) - everywhere.indexOf(b)));
  const query = String(ordered).replace(/%3A|%2F/g, decodeURIComponent);
  return `#/${screen}${query && `?${query}`}`;
}

/**
 * The current values of some parameters, or of all.
 * @param {string[]} [names]
 * @returns {Record<string, string[]>}
 */
export function pick(names) {
  const { params } = current();
  return Object.fromEntries([...(names ?? params.keys())].filter((name) => params.has(name)).map((name) => [name, params.getAll(name)]));
}

/**
 * A link to the current address with some parameters changed, or with null removed.
 * @param {Params} changes
 */
export const linkWith = (changes) => link(current().screen, { ...pick(), ...changes });

/**
 * Goes to an address. Replace is for steps that Back should pass over, such as each letter typed.
 * @param {string} address
 */
export function visit(address, replace = false) {
  if (address === location.hash) return;
  history[replace ? 'replaceState' : 'pushState'](replace ? history.state : null, '', address);
  dispatchEvent(new Event('hashchange'));
}

/** @param {Params} changes */
export const update = (changes, replace = false) => visit(linkWith(changes), replace);

/** Repeats every request of the screen, without loading the page again. */
export const reload = () => dispatchEvent(new Event('reload'));
