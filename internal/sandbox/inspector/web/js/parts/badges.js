// Verdicts in a word. Each has a shape too, so that none depends on colour.

import { h } from '../dom.js';
import { t } from '../i18n.js';

/** @typedef {'good' | 'bad' | 'wait' | 'plain'} Tone */

/**
 * @param {Tone} tone
 * @param {string} text
 */
export const badge = (tone, text) => h('span', { class: `badge ${tone}` }, text);

/**
 * @param {Record<string, [Tone, string]>} known
 * @param {string} [word]
 */
const pick = (known, word) => word && badge(...known[word] ?? ['plain', word]);

/** @param {string} status */
export const statusBadge = (status) => pick({
  pending: ['wait', t('Pending')], published: ['good', t('Published')], dead: ['bad', t('Dead')],
}, status);

/** @param {string} signature */
export const signatureBadge = (signature) => pick({
  valid: ['good', t('Valid')], invalid: ['bad', t('Invalid')], absent: ['bad', t('Absent')], unverified: ['plain', t('Unverified')],
  unreadable: ['wait', t('Unreadable')],
}, signature);

/** @param {string} fault */
export function faultBadge(fault) {
  if (fault === 'none') return badge('good', t('Nobody, as far as this shows'));
  const culprit = {
    receiver: t('The receiver'), key: t('The set-up of the key'), paste: t('The copy that was pasted'),
    sender: t('Whoever signed it'), provider: t('The retry rule of the provider'),
  }[fault];
  return culprit ? badge('bad', culprit) : badge('plain', t('This does not show'));
}

/** @param {string} [freshness] */
export const freshnessBadge = (freshness) => pick({
  fresh: ['good', t('Fresh')], stale: ['bad', t('Stale')], absent: ['plain', t('Absent')], unknown: ['plain', t('Unknown')],
}, freshness);

/**
 * @param {number} status
 * @param {boolean} [ok] not every provider takes every 2xx
 */
export const httpStatus = (status, ok = status >= 200 && status < 300) => h('code', { class: `status ${ok ? 'good' : 'bad'}` }, status);

/**
 * What came of an exchange, in a word.
 * @param {import('../types.js').Exchange} exchange
 */
export function result({ response, failure = '' }) {
  /** @type {Record<string, string>} */
  const failures = { timeout: t('timeout'), unreachable: t('down'), dropped: t('lost'), forbidden: t('unsent'), cancelled: t('cut off'), tls: 'TLS' };
  return response ? String(response.status) : failures[failure] ?? failure;
}
