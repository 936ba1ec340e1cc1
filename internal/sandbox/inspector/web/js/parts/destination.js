// Says where events go.

import { call } from '../api.js';
import { h, region } from '../dom.js';
import { moment } from '../format.js';
import { t } from '../i18n.js';
import { action, form, submitButton, valuesOf } from './actions.js';
import { code, facts, field, note, options } from './fields.js';

/** @typedef {import('../types.js').Rail} Rail */

/**
 * A choice of rail, for a provider that has several.
 * @param {Rail[]} rails
 */
export const railField = (rails) => rails.length > 1
  && field(t('Rail'), h('select', { name: 'rail' }, options([['', t('Every rail')], ...rails.map(({ name }) => name)])));

/** @param {import('../server.js').Server} server */
export function destinationForm(server) {
  const current = region((/** @type {Rail[]} */ rails) => facts(rails.map(({ name, url, nextUrl, nextAt = '' }) => [
    name || t('Now'), [code(url) || t('no destination'), nextUrl && note(t('From {0}: {1}', moment(nextAt), nextUrl))],
  ]), 'pairs'));
  const set = async (/** @type {string} */ url) => {
    await call('PUT', 'destination', { url, rail: valuesOf(typed).rail });
    await server.sync();
    return url ? t('The destination is set.') : t('Deliveries are stopped.');
  };
  const stop = action(t('Stop deliveries'), () => set(''));
  // The field starts empty, since the URL that the server shows has its credentials hidden.
  const typed = form(({ url }) => set(url),
    h('div', { class: 'row' }, railField(server.sandbox.rails),
      field(t('URL of your receiver'), h('input', { name: 'url', required: true, inputmode: 'url', placeholder: 'http://localhost:3000/webhook' })),
      submitButton(t('Set'))),
    h('div', { class: 'tools' },
      action(t('Use the sink'), () => set(`${location.origin}/_sink`)),
      action(t('Use the failing receiver'), () => set(`${location.origin}/_failing-receiver`)),
      stop));
  return {
    element: h('div', { class: 'stack' }, current.element, typed),
    refresh() {
      current.show(server.sandbox.rails);
      stop.hidden = server.sandbox.rails.every((rail) => !rail.url);
    },
  };
}
