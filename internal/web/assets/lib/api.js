// Requests to the gateway.

/** @typedef {Record<string, string | number | string[] | null | undefined>} Params those with no value are left out */

/** What belongs to this tab and to no address: a link must not be able to set it. */
export const session = {
  token: sessionStorage.getItem('token') ?? '',
  /** The user has agreed to downloads from the cold tier. */
  readsCold: false,
  isHub: false,
  /** The gateway's or the hub's own name. */
  name: '',
  /** The user may mute alerts, and have failed work tried again. */
  hasUpkeep: false,
};

/** @param {string} token */
export function setToken(token) {
  session.token = token;
  sessionStorage.setItem('token', token);
}

/** @param {boolean} reads */
export function setReadsCold(reads) {
  session.readsCold = reads;
  dispatchEvent(new Event('reload'));
}

/** The parameter that every request for records carries. */
export const coldLimit = () => ({ cold_limit: session.readsCold ? undefined : 'skip' });

/** The server's refusal of a request. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {Params} params */
export function encode(params) {
  const encoded = new URLSearchParams();
  for (const [name, values] of Object.entries(params)) {
    for (const value of [values ?? []].flat()) encoded.append(name, String(value));
  }
  return encoded;
}

/**
 * Only a button may ask for another method than GET, so that no link to the page can change anything.
 * @param {string} route after /api/v1/
 * @param {Params} params
 * @param {AbortSignal} [signal]
 * @param {{headers?: Record<string, string>, method?: string}} [options]
 */
export async function request(route, params, signal, { headers, method } = {}) {
  // With a bearer token, even an empty one, a refusal does not open the browser's own dialog.
  const options = { signal, method, headers: { ...headers, Authorization: `Bearer ${session.token}` } };
  const response = await fetch(`api/v1/${route}?${encode(params)}`, options).catch((error) => {
    throw signal?.aborted ? error : new Error('the gateway does not answer: check that edgelog is running and that you can reach it');
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event('unauthorized'));
  const failure = await response.json().catch(() => ({}));
  throw new Refusal(failure.error ?? `the server answered ${response.status} ${response.statusText}`, response.status);
}

/**
 * Keeps the digits of an integer that is too long for a number, in browsers that can.
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepDigits(_key, value, context) {
  const isLong = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && context?.source;
  return isLong && 'rawJSON' in JSON && typeof JSON.rawJSON === 'function' ? JSON.rawJSON(context.source) : value;
}

/** A tab would not survive much more, and no screen can show it. */
const maxReplyBytes = 16 << 20;

/**
 * Yields a reply's text as it arrives.
 * @param {Response} response
 */
export async function* pieces(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let piece = await reader?.read(); piece?.value !== undefined; piece = await reader?.read()) yield piece.value;
  } catch {
    throw new Error('the connection to the gateway broke off');
  } finally {
    reader?.cancel().catch(() => {});
  }
}

/**
 * @template Reply
 * @param {string} route
 * @param {Params} params
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
export async function get(route, params, signal) {
  let text = '';
  for await (const piece of pieces(await request(route, params, signal))) {
    text += piece;
    if (text.length > maxReplyBytes) throw new Error('the answer is over 16 MiB, too much for a page: ask for less, as with LIMIT in SQL');
  }
  signal?.throwIfAborted();
  return JSON.parse(text, /\d{16}|\de\+?\d/i.test(text) ? keepDigits : undefined);
}

/**
 * @param {string} route
 * @param {Params} params
 */
export const post = (route, params) => request(route, params, undefined, { method: 'POST' });
