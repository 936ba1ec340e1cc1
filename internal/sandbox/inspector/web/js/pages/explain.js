// Explains a pasted capture. Neither the page nor the server keeps it.

import { call, get, withQuery } from '../api.js';
import { fill, h } from '../dom.js';
import { language, t } from '../i18n.js';
import { form, submitButton } from '../parts/actions.js';
import { explanationView } from '../parts/explanation.js';
import { scenarioButton } from '../parts/export.js';
import { field, heading, note, options } from '../parts/fields.js';

/** @returns {import('../types.js').Page} */
export function explainPage() {
  const provider = h('select', { name: 'provider' });
  const results = h('div', { class: 'stack', 'aria-live': 'polite' }, h('div', { class: 'card empty' },
    note(t('It says whether the signature holds, what is behind a mismatch, and whose fault it is. It also drafts a reply for the customer.'))));
  const explain = async (/** @type {Record<string, string>} */ paste) => {
    const ask = (/** @type {string} */ path) => call('POST', withQuery(path, { lang: language }), paste);
    fill(results);
    fill(results, explanationView(await ask('explain')), h('div', {}, scenarioButton('ticket', () => ask('explain/scenario'))));
    results.firstElementChild?.scrollIntoView({ block: 'nearest' });
  };
  const paste = form(explain,
    field(t('Capture'), h('textarea', { name: 'capture', rows: 14, required: true }),
      t('Raw HTTP, a curl command, a HAR file, an ngrok or webhook.site export, or an event with its deliveries. Up to 1 MiB.')),
    h('div', { class: 'row' }, field(t('Provider'), provider), field(t('Secret'), h('input', { name: 'secret', type: 'password' }))),
    h('details', {}, h('summary', {}, t('More that you know')), h('div', { class: 'stack' },
      field(t('The signature that the receiver computed'), h('input', { name: 'computed' })),
      field(t('When it arrived'), h('input', { name: 'receivedAt', placeholder: '2026-07-28T15:21:35-05:00' })),
      field(t('Another secret to try'), h('input', { name: 'otherSecret', type: 'password' })),
      field(t('Public keys, as a JWKS'), h('textarea', { name: 'jwks', rows: 3 })))),
    submitButton(t('Explain')));
  return {
    title: t('Explain'),
    content: [heading(t('Explain a capture')), h('div', { class: 'columns' }, h('div', { class: 'card' }, paste), results)],
    async refresh() {
      if (provider.length === 0) fill(provider, options([['', t('Recognise it')], ...(await get('explain/providers')).providers]));
    },
  };
}
