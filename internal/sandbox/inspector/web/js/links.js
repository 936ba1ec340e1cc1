// Every view has an address after the #, so that it can be shared and the sink keeps all paths.

import { withQuery } from './api.js';

/**
 * @param {string} section
 * @param {string | number} [id]
 * @param {Parameters<typeof withQuery>[1]} [parameters]
 */
export const link = (section, id = '', parameters = {}) => withQuery(`#/${section}${id === '' ? '' : `/${encodeURIComponent(id)}`}`, parameters);

export function here() {
  const [, section = '', id = '', query = ''] = location.hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)$/) ?? [];
  // Unlike decodeURIComponent, this takes a link that was cut in the middle of an escape.
  const decoded = new URLSearchParams(`id=${id.replace(/[+&]/g, encodeURIComponent)}`).get('id') ?? '';
  return { section, id: decoded, query: new URLSearchParams(query) };
}

/**
 * Changes the query of this page's address without leaving the page.
 * @param {URLSearchParams} query
 * @param {Record<string, string>} changes
 */
export function amend(query, changes) {
  for (const [name, value] of Object.entries(changes)) query.set(name, value);
  const { section, id } = here();
  history.replaceState(null, '', link(section, id, Object.fromEntries(query)));
}
