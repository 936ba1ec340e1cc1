// Switches the sandbox's faults.

import { call } from '../api.js';
import { h, region } from '../dom.js';
import { t } from '../i18n.js';
import { action, form, submitButton } from './actions.js';
import { card, checkbox, note } from './fields.js';

/** @typedef {import('../types.js').State['faults']} Faults */
/** @typedef {{name: string, about: string, extra?: {name: string, label: string, usual: string}}} Kind */

/** @returns {Kind[]} */
export const faultKinds = () => [
  { name: 'duplicate', about: t('Send a successful attempt twice') },
  { name: 'drop', about: t('Lose an attempt on its way') },
  { name: 'reorder', about: t('Let the next event overtake one') },
  { name: 'delay', about: t('Hold an event back'), extra: { name: 'delayBy', label: t('For how long'), usual: '30s' } },
  { name: 'apiError', about: t('Fail a call to the API'), extra: { name: 'apiErrorStatus', label: t('With which status'), usual: '503' } },
  { name: 'apiSlow', about: t('Slow a call to the API'), extra: { name: 'apiSlowBy', label: t('For how long'), usual: '3s' } },
];

/**
 * @param {Kind} kind
 * @param {Faults} faults
 */
function faultRow({ name, about, extra }, faults) {
  const percent = Number((100 * Number(faults[name] || 1)).toPrecision(10));
  return h('div', { class: 'fault' }, checkbox(about, { name, checked: Boolean(faults[name]), 'data-key': name }),
    extra && h('input', { name: extra.name, value: faults[extra.name] ?? extra.usual, title: extra.label, 'aria-label': `${about}: ${extra.label}` }),
    h('label', {}, h('input', { name: `${name}Chance`, type: 'number', min: 0, max: 100, step: 'any', value: percent, required: true, 'aria-label': `${about}: ${t('Chance')}` }), '%'));
}

/** @param {Record<string, string>} values */
function faultsIn(values) {
  /** @type {Faults} */
  const faults = {};
  for (const { name, extra } of faultKinds().filter((kind) => values[kind.name])) {
    faults[name] = Number(values[`${name}Chance`]) / 100;
    const typed = extra && values[extra.name].trim();
    if (extra && typed) faults[extra.name] = extra.name === 'apiErrorStatus' ? Number(typed) || typed : typed;
  }
  return faults;
}

/** @param {import('../server.js').Server} server */
export function faultsCard(server) {
  const set = async (/** @type {Faults} */ faults) => {
    await call('PUT', 'faults', { ...faults, seed: server.sandbox.faults.seed });
    await server.sync();
    return t('The faults are set.');
  };
  const rows = region((/** @type {Faults} */ faults) => h('div', {}, faultKinds().map((kind) => faultRow(kind, faults))));
  const typed = form((values) => set(faultsIn(values)), rows.element, h('div', { class: 'tools' },
    submitButton(t('Apply')), action(t('Turn all off'), () => set({}).finally(() => typed.reset()))));
  return {
    element: card(t('Faults'), '', note(t('Failures on purpose, each with the chance that it strikes.')), typed),
    refresh: () => rows.show(server.sandbox.faults),
  };
}
