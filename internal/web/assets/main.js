// The start of the page: signing in, if the gateway wants a token.

import { get, session, setToken } from './lib/api.js';
import { fill, h } from './lib/dom.js';
import { startKeepingScroll } from './lib/scroll.js';
import { failure, noticeElement } from './parts/notices.js';
import { brand, openShell } from './shell.js';
import { startShortcuts } from './shortcuts.js';
import { startTheme } from './theme.js';

/** @param {string} [problem] */
function askForToken(problem) {
  const input = h('input', { type: 'password', autocomplete: 'current-password', required: true, pattern: '\\s*[ -~]+\\s*' });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(input.value.trim());
    start();
  };
  const form = h(
    'form',
    { class: 'card gate', onsubmit },
    brand(),
    h('h1', {}, 'Sign in to this gateway'),
    problem && noticeElement({ kind: 'failed', title: problem }),
    h('label', {}, 'Token', input),
    h('button', 'button primary', 'Sign in'),
    h('p', 'hint', 'Whoever runs the gateway can give you one. It is kept only in this tab.'),
  );
  fill(document.body, form);
  input.focus();
}

async function start() {
  /** @type {Access} */
  let access;
  try {
    access = await get('access', {});
  } catch (error) {
    return fill(document.body, h('div', 'card gate', brand(), noticeElement(failure(error, start))));
  }
  if (!access.read) {
    const problem = access.name ? 'That token may not read records.' : 'That token is not known here.';
    return askForToken(session.token && problem);
  }
  // A token that is withdrawn meanwhile leads back to the form, with the address kept.
  addEventListener('unauthorized', () => location.reload(), { once: true });
  session.isHub = !!access.hub;
  session.name = access.gateway ?? '';
  session.hasUpkeep = !!access.upkeep;
  startShortcuts();
  startKeepingScroll();
  openShell(access);
}

startTheme();
start();
