// Explains what a customer sent. Neither the page nor the server keeps it.

import { call, get, Refusal, withQuery } from '../api.js';
import { fill, h } from '../dom.js';
import { language, t } from '../i18n.js';
import { form, submitButton } from '../parts/actions.js';
import { explanationView } from '../parts/explanation.js';
import { scenarioButton } from '../parts/export.js';
import { field, heading, note, options } from '../parts/fields.js';

const mostBytes = 32 << 20;

/**
 * A file goes as its bytes, since reading it as text here could change what was signed.
 * @param {File} file
 * @returns {Promise<{name: string, base64: string}>}
 */
const encoded = (file) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve({ name: file.name, base64: String(reader.result).split('base64,').at(1) ?? '' });
  reader.onerror = () => reject(new Refusal(0, t('{0} cannot be read.', file.name)));
  reader.readAsDataURL(file);
});

/** @returns {import('../types.js').Page} */
export function explainPage() {
  const provider = h('select', { name: 'provider' });
  const chooser = h('input', { type: 'file', multiple: true });
  const results = h('div', { class: 'stack', 'aria-live': 'polite' }, h('div', { class: 'card empty' },
    note(t('It says whether the signature holds, what is behind a mismatch, and whose fault it is. It also drafts a reply for the customer.'))));
  const explain = async (/** @type {Record<string, string>} */ paste) => {
    const chosen = [...chooser.files ?? []];
    fill(results);
    if (chosen.reduce((total, file) => total + file.size, 0) > mostBytes) throw new Refusal(0, t('These files are over 32 MiB. paydrill explain reads any size.'));
    const files = await Promise.all(chosen.map(encoded));
    const ask = (/** @type {string} */ path) => call('POST', withQuery(path, { lang: language }), { ...paste, files });
    fill(results, explanationView(await ask('explain')), h('div', {}, scenarioButton('ticket', () => ask('explain/scenario'))));
    results.firstElementChild?.scrollIntoView({ block: 'nearest' });
  };
  const paste = form(explain,
    field(t('Capture'), h('textarea', { name: 'capture', rows: 12 }), t('Any text with a webhook in it: a log, a chat, raw HTTP, a curl command or an export.')),
    field(t('Files'), chooser, t('Logs, tables as CSV, or the list of events from the provider. They are read together, up to 32 MiB.')),
    h('div', { class: 'row' }, field(t('Provider'), provider), field(t('Secret'), h('input', { name: 'secret', type: 'password' }))),
    h('details', {}, h('summary', {}, t('More that you know')), h('div', { class: 'stack' },
      h('div', { class: 'row' }, field(t('Only this payment'), h('input', { name: 'paymentId' })), field(t('Only this route'), h('input', { name: 'path', placeholder: '/webhooks/pagos' }))),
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
