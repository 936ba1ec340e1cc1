// A request or a response, pretty or raw.

import { fromBase64 } from '../bytes.js';
import { h } from '../dom.js';
import { span } from '../format.js';
import { t } from '../i18n.js';
import { badge, httpStatus, result } from './badges.js';
import { bodyView } from './body.js';
import { code } from './fields.js';

/** @typedef {import('../dom.js').Child} Child */
/** @typedef {import('../types.js').Exchange} Exchange */
/** @typedef {import('../types.js').Fields} Fields */
/** @typedef {import('../types.js').WireRequest} WireRequest */

/**
 * @param {Fields} fields
 * @param {boolean} pretty
 * @param {string} [firstLine] of the raw form
 */
function headersView(fields, pretty, firstLine) {
  const pairs = Object.entries(fields ?? {}).flatMap(([name, values]) => values.map((value) => [name, value]));
  if (pretty) return h('dl', { class: 'pairs headers' }, pairs.map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value))));
  return h('pre', { class: 'body', tabindex: 0 }, [firstLine ?? [], pairs.map((pair) => pair.join(': '))].flat().join('\n'));
}

/**
 * @param {Child} title
 * @param {...Child} content
 */
const pane = (title, ...content) => h('div', { class: 'pane' }, h('h3', {}, title), content);

/**
 * @param {WireRequest & {truncated?: boolean, trailers?: Fields}} request
 * @param {boolean} pretty
 */
export function requestPane({ method, url, headers, bodyBase64, truncated, trailers }, pretty) {
  return pane([t('Request'), pretty && code(`${method} ${url}`)],
    headersView(headers, pretty, `${method} ${url}`),
    bodyView(fromBase64(bodyBase64), { pretty, truncated }),
    trailers && [h('h3', {}, t('Trailers')), headersView(trailers, pretty)]);
}

/**
 * @param {Exchange & {ok?: boolean}} exchange
 * @param {boolean} pretty
 */
export function responsePane(exchange, pretty) {
  const { response, ok, error } = exchange;
  const took = h('small', {}, span(exchange.durationMs));
  if (!response) return pane([t('No response'), badge('bad', result(exchange)), took], h('p', { class: 'refusal' }, error));
  return pane([t('Response'), httpStatus(response.status, ok), took],
    headersView(response.headers, pretty, String(response.status)),
    bodyView(fromBase64(response.bodyBase64), { pretty, truncated: response.truncated }));
}
