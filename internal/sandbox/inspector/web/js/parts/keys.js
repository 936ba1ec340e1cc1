// Registers and rotates keys. A secret is not even fetched until it is asked for.

import { call, get, withQuery } from '../api.js';
import { fill, h, region } from '../dom.js';
import { t } from '../i18n.js';
import { action, form, submitButton, valuesOf } from './actions.js';
import { railField } from './destination.js';
import { command } from './export.js';
import { card, code, facts, field, note } from './fields.js';

/** @typedef {import('../types.js').Key} Key */
/** @typedef {import('../types.js').State} State */

/** @param {Pick<State, 'rails' | 'keyIds'>} state */
function held({ rails, keyIds }) {
  if (keyIds.length > 0) return facts(keyIds.map((id, index) => [index === 0 ? t('Signs') : t('Still published'), code(id)]), 'pairs');
  return facts(rails.map(({ name, hasKey }) => [name || t('Secret'), hasKey ? code('••••••••••••••••') : t('None, so events go unsigned')]), 'pairs');
}

/** @param {{keys: Key[], jwks?: object}} answer */
const revealed = ({ keys, jwks }) => facts(jwks
  ? [['JWKS', command(JSON.stringify(jwks))]]
  : keys.map(({ rail, secret }) => [rail || t('Secret'), secret ? command(secret) : t('None, so events go unsigned')]), 'pairs');

/** @param {import('../server.js').Server} server */
export function keysCard(server) {
  const { provider, rails } = server.sandbox;
  const summary = region(held);
  const secrets = h('div', { class: 'region', hidden: true });
  const toggle = action(t('Show'), () => setShown(!summary.element.hidden));

  /** @param {boolean} shown */
  async function setShown(shown) {
    fill(secrets, shown && revealed(await get('keys')));
    [summary.element.hidden, secrets.hidden] = [shown, !shown];
    toggle.textContent = shown ? t('Hide') : t('Show');
  }

  /** @type {(method: string, path: string, body?: object) => Promise<string>} */
  const change = async (method, path, body) => {
    await call(method, path, body);
    typed.reset();
    await Promise.all([server.sync(), setShown(false)]);
    return t('The key is changed.');
  };
  /** @type {HTMLFormElement} */
  const typed = provider.publishesKeys
    ? form(() => change('POST', 'keys', {}), note(t('A new pair signs from now on, and the old ones stay published.')), submitButton(t('Rotate the key')))
    : form((key) => change('POST', 'keys', key),
      h('div', { class: 'row' }, railField(rails), field(t('New secret'), h('input', { name: 'secret', type: 'password', autocomplete: 'new-password', placeholder: t('Empty makes one') }))),
      h('div', { class: 'tools' }, submitButton(t('Register or rotate')),
        provider.unsignedBeforeKey && action(t('Remove the key'), () => change('DELETE', withQuery('keys', { rail: valuesOf(typed).rail })))));
  return {
    element: card(t('Signing key'), toggle, summary.element, secrets, typed),
    refresh: () => summary.show({ rails: server.sandbox.rails, keyIds: server.sandbox.keyIds }),
  };
}
