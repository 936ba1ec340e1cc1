// Asks for the control token.

import { get, keepToken, Refusal } from '../api.js';
import { h } from '../dom.js';
import { t } from '../i18n.js';
import { form, submitButton } from '../parts/actions.js';
import { field, note } from '../parts/fields.js';

/**
 * @param {() => void} onUnlocked
 * @returns {import('../types.js').Page}
 */
export function tokenPage(onUnlocked) {
  const unlock = async (/** @type {Record<string, string>} */ { token }) => {
    keepToken(token.trim());
    await get('sink/rows', { limit: 1 }).catch((error) => {
      throw error.status === 401 ? new Refusal(401, t('That is not the token of this server.')) : error;
    });
    onUnlocked();
  };
  return {
    title: t('Control token'),
    content: h('div', { class: 'card first narrow' },
      h('h1', {}, t('This server needs its control token')),
      note(t('It is the value of --control-token. It is kept only until this tab closes.')),
      form(unlock, field(t('Control token'), h('input', { name: 'token', type: 'password', required: true, autofocus: true })), submitButton(t('Unlock')))),
  };
}
