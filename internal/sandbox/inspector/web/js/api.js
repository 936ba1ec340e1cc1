// Calls the control API, which is all that the page talks to.

import { language, t } from './i18n.js';

export class Refusal extends Error {
  /**
   * @param {number} status 0 if the server did not answer
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * The token lasts as long as the tab, and is never part of a link.
 * @param {string} token
 */
export const keepToken = (token) => sessionStorage.setItem('paydrill.token', token);

/**
 * Leaves out the parameters that have no value.
 * @param {string} path
 * @param {Record<string, string | number | boolean | null | undefined>} parameters
 */
export function withQuery(path, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  return given.length ? `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : path;
}

/**
 * @param {string} method
 * @param {string} path what follows /_control/
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(method, path, body, signal) {
  const token = sessionStorage.getItem('paydrill.token');
  // A header holds bytes, so a token with accents goes as its UTF-8.
  const headers = new Headers(token ? { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` } : {});
  headers.set('Paydrill-Lang', language);
  let response, answer;
  try {
    response = await fetch(`/_control/${path}`, { method, headers, signal, body: body && JSON.stringify(body) });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    throw new Refusal(0, t('The server does not answer.'));
  }
  if (!response.ok) throw new Refusal(response.status, answer?.detail ?? response.statusText);
  return answer;
}

/**
 * Gives up in the end, since a server that is frozen or out of reach closes no connection.
 * @param {string} path
 * @param {Parameters<typeof withQuery>[1]} [parameters]
 */
// @ts-ignore: TypeScript knows AbortSignal.timeout only since 4.9
export const get = (path, parameters = {}) => call('GET', withQuery(path, parameters), undefined, AbortSignal.timeout(15_000));
