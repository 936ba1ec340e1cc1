// One payment: its books, and its events beside the receiver's lookups, in the order that they happened.

import { get } from '../api.js';
import { h, region } from '../dom.js';
import { t } from '../i18n.js';
import { link } from '../links.js';
import { badge, httpStatus, statusBadge } from '../parts/badges.js';
import { textView } from '../parts/body.js';
import { books, refundForm } from '../parts/books.js';
import { card, code, heading, note } from '../parts/fields.js';
import { rowLink } from '../parts/list.js';
import { time } from '../parts/time.js';

/** @typedef {import('../types.js').Lookup} Lookup */
/** @typedef {import('../types.js').Page} Page */
/** @typedef {import('../types.js').Payment} Payment */
/** @typedef {import('../types.js').StoredEvent} StoredEvent */
/** @typedef {import('../types.js').Visit} Visit */

/** The control API gives the latest events and lookups, up to this many of each. */
const mostListed = 100;

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function paymentPage({ id, server }) {
  const refund = refundForm(id, server.sandbox.provider);
  const top = region((/** @type {Payment} */ payment) => [
    heading([t('Payment'), code(payment.id), badge('plain', payment.outcome)],
      h('a', { class: 'button primary', href: link('emit', '', { paymentId: id }), 'data-key': 'emit' }, t('Emit for this payment'))),
    books(payment),
  ]);
  const rest = region((/** @type {Payment} */ payment) => [
    card(t('History'), '', history(payment),
      payment.lookups.length === 0 && note(t('The receiver has not looked this payment up.')),
      Math.max(payment.events.length, payment.lookups.length) >= mostListed && note(t('Only the latest {0} of each are shown.', mostListed))),
    payment.record && card(t('What a lookup answers now'), '', textView(JSON.stringify(payment.record), true)),
  ]);
  return {
    title: t('Payment {0}', id),
    content: [top.element, refund.element, rest.element],
    async refresh() {
      const payment = await get(`payments/${encodeURIComponent(id)}`);
      for (const part of [top, refund, rest]) part.show(payment);
    },
  };
}

/** @param {Payment} payment */
function history({ events, lookups }) {
  const entries = [
    ...events.map((event) => ({ at: event.createdAt, side: 'said', content: eventEntry(event) })),
    ...lookups.map((lookup) => ({ at: lookup.at, side: 'asked', content: lookupEntry(lookup) })),
  ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return h('div', { class: 'history' },
    h('h3', { class: 'said' }, t('Events from the provider')), h('h3', { class: 'asked' }, t('Lookups by the receiver')),
    h('ol', {}, entries.map(({ at, side, content }) => h('li', {}, time(at), h('div', { class: side }, content)))));
}

/** @param {StoredEvent} event */
const eventEntry = (event) => [rowLink(link('events', event.id), event.type), statusBadge(event.status), h('small', {}, t('attempts: {0}', event.attemptCount))];

/** @param {Lookup} lookup */
const lookupEntry = ({ status, outcome }) => [t('Lookup'), httpStatus(status), outcome && h('small', {}, t('it read {0}', outcome))];
