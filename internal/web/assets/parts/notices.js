// What a screen says about its answers: that they are slow, failed, incomplete or left in the cold tier.

import { Refusal, setReadsCold } from '../lib/api.js';
import { button, fill, h, icon } from '../lib/dom.js';
import { causeOf, localSentence, sentence } from '../lib/format.js';

/**
 * @typedef {object} Notice
 * @property {keyof typeof icons} kind
 * @property {string} title notices with the same title are shown once
 * @property {string[]} [details]
 * @property {string} [excerpt] lines that must stay aligned, such as a statement and a caret
 * @property {[label: string, act: () => unknown]} [action]
 */

const icons = /** @type {const} */ ({ cold: 'cold', slow: 'clock', incomplete: 'warning', failed: 'warning', note: 'info', fine: 'check' });

/**
 * What several answers lack, as one answer.
 * @param {Answer[]} answers
 * @returns {Answer}
 */
export const gapsOf = (answers) => ({ gaps: answers.flatMap(({ gaps }) => gaps ?? []) });

/**
 * @param {Answer} answer
 * @returns {Notice[]}
 */
export function noticesOf({ gaps = [], notes = [] }) {
  /** @type {Notice[]} */
  const notices = notes.map((note) => ({ kind: 'note', title: sentence(note) }));
  /** @param {(cause: string) => boolean} test */
  const told = (test) => gaps.filter(({ cause }) => test(cause)).map(({ message }) => localSentence(message));
  const unanswered = told((cause) => cause.startsWith('gateway_'));
  const unread = told((cause) => !cause.startsWith('gateway_') && cause !== 'cold_skipped');
  if (unanswered.length) notices.push({ kind: 'incomplete', title: 'Not every gateway answered.', details: unanswered });
  if (unread.length) notices.push({ kind: 'incomplete', title: 'This answer is incomplete.', details: unread });
  if (gaps.some(({ cause }) => cause === 'cold_skipped')) {
    const details = ['Reading them may use the gateway’s uplink.'];
    const title = 'Older records are in the cold tier, and were left out.';
    notices.push({ kind: 'cold', title, details, action: ['Read the cold tier', () => setReadsCold(true)] });
  }
  return notices;
}

/**
 * @param {unknown} error
 * @param {() => unknown} [again] offered unless the request itself is wrong
 * @returns {Notice}
 */
export function failure(error, again) {
  const [cause, ...lines] = causeOf(error).split('\n');
  const isFutile = error instanceof Refusal && error.status === 400;
  // A wrong request is quoted as it was typed.
  const details = [isFutile ? sentence(cause) : localSentence(cause)];
  const notice = { kind: /** @type {const} */ ('failed'), title: 'That failed.', details, excerpt: lines.join('\n') };
  return again && !isFutile ? { ...notice, action: ['Try again', again] } : notice;
}

/** @param {Notice} notice */
export function noticeElement({ kind, title, details = [], excerpt, action }) {
  const rest = details.length > 1 ? h('ul', {}, ...details.map((line) => h('li', {}, line))) : h('span', {}, details[0]);
  const text = h('div', 'text', h('strong', {}, title), ' ', rest, excerpt && h('pre', {}, excerpt));
  return h('div', { class: `notice ${kind}`, role: kind === 'failed' && 'alert' }, icon(icons[kind]), text, action && button(...action));
}

/** A place on a screen for the notices of several requests. Each "speaker" replaces only its own. */
export class Notices {
  element = h('div', { class: 'notices', 'aria-live': 'polite' });
  /** @type {Map<object, Notice[]>} */
  #bySpeaker = new Map();

  /**
   * @param {object} speaker
   * @param {Notice[]} notices all that it has to say now
   */
  set(speaker, notices) {
    if (!notices.some(({ action }) => action) && JSON.stringify(notices) === JSON.stringify(this.#bySpeaker.get(speaker) ?? [])) return;
    this.#bySpeaker.set(speaker, notices);
    const groups = new Map();
    for (const notice of [...this.#bySpeaker.values()].flat()) groups.set(notice.title, [...(groups.get(notice.title) ?? []), notice]);
    fill(this.element, [...groups.values()].map(merge).map(noticeElement));
  }
}

/**
 * @param {Notice[]} group
 * @returns {Notice}
 */
function merge(group) {
  const { action } = group[0];
  const actForAll = () => group.map((notice) => notice.action?.[1]());
  return { ...group[0], details: [...new Set(group.flatMap((notice) => notice.details ?? []))], action: action && [action[0], actForAll] };
}

/**
 * What stands in place of an answer with nothing in it.
 * @param {string} title
 * @param {...import('../lib/dom.js').Child} advice
 */
export const empty = (title, ...advice) => h('div', 'empty', h('strong', {}, title), ...advice);
