// Everything about a sandbox that can be changed while it runs.

import { call } from '../api.js';
import { h, region } from '../dom.js';
import { span } from '../format.js';
import { t } from '../i18n.js';
import { action, form, submitButton } from '../parts/actions.js';
import { destinationForm } from '../parts/destination.js';
import { faultsCard } from '../parts/faults.js';
import { card, checkbox, code, facts, field, heading, note } from '../parts/fields.js';
import { keysCard } from '../parts/keys.js';
import { clockFace } from '../parts/time.js';

/** @typedef {import('../server.js').Server} Server */
/** @typedef {import('../types.js').Page} Page */
/** @typedef {import('../types.js').Visit} Visit */

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function settingsPage({ server }) {
  const parts = [destinationForm(server), keysCard(server), faultsCard(server), clockCard(server)];
  const [destination, keys, faults, clock] = parts.map((part) => part.element);
  const reset = action(t('Reset the sandbox'), async () => {
    if (!confirm(t('Forget all events, payments, faults and recorded requests? Keys, destinations and the clock stay.'))) return undefined;
    await call('POST', 'reset');
    await server.sync();
    return t('The sandbox is reset.');
  });
  return {
    title: t('Settings'),
    content: [heading(t('Settings'), reset), h('div', { class: 'columns' },
      h('div', { class: 'stack' }, card(t('Destination'), '', destination), keys, scriptCard()), h('div', { class: 'stack' }, clock, faults))],
    refresh: async () => parts.forEach((part) => part.refresh()),
  };
}

/** @param {Server} server */
function clockCard(server) {
  const { provider } = server.sandbox;
  /** @type {(method: string, path: string, body: object) => Promise<string>} */
  const change = async (method, path, body) => {
    await call(method, path, body);
    await server.sync();
    return t('The clock is changed.');
  };
  const freezesTimestamp = !provider.resign && provider.signed.includes('{timestamp}');
  const speed = region((/** @type {{scale: number, backdate: boolean}} */ { scale, backdate }) => form(
    (values) => change('PATCH', 'options', { timeScale: Number(values.scale), backdate: Boolean(values.backdate) }),
    h('div', { class: 'row' },
      field(t('Speed: 1 is real time, and 0 stops it'), h('input', { name: 'scale', type: 'number', min: 0, step: 'any', value: scale, required: true, 'data-key': 'scale' })),
      h('button', { 'data-key': 'set' }, t('Set'))),
    freezesTimestamp && checkbox(t('Age the frozen timestamp of a retry by the time skipped'), { name: 'backdate', checked: backdate })));
  return {
    element: card(t('Clock'), '',
      facts([[t('Schedule time'), clockFace(server)], [t('Waits before retries'), provider.waitsMs.map(span).join(' · ')]], 'pairs'),
      form((advance) => change('POST', 'clock/advance', advance),
        h('div', { class: 'row' }, field(t('Advance by'), h('input', { name: 'by', required: true, placeholder: '90s, 6m, 24h' })), submitButton(t('Advance')))),
      speed.element),
    refresh: () => speed.show({ scale: server.sandbox.clock.scale, backdate: server.sandbox.options.backdate }),
  };
}

function scriptCard() {
  const set = async (/** @type {Record<string, string>} */ script) => {
    await call('PUT', 'failing-receiver', script);
    return t('The script is set.');
  };
  return card([t('Failing receiver'), code('/_failing-receiver')], '',
    note(t('It takes one step for each attempt of an event, and repeats the last. It starts as 500.')),
    form(set, h('div', { class: 'row' }, field(t('Script'), h('input', { name: 'script', required: true, placeholder: '500,timeout,200' })), h('button', {}, t('Set')))));
}
