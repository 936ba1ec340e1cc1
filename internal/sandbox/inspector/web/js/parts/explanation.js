// What paydrill explain finds. The server has already put its sentences in the page's language.

import { h } from '../dom.js';
import { t } from '../i18n.js';
import { faultBadge, freshnessBadge, signatureBadge } from './badges.js';
import { copyButton } from './export.js';
import { card, code, facts, note } from './fields.js';
import { ticketView } from './ticket.js';

/** @typedef {import('../types.js').Explained} Explained */
/** @typedef {import('../types.js').ExplainedRequest} ExplainedRequest */
/** @typedef {import('../types.js').Explanation} Explanation */

const mostCards = 30;

/** @param {Explained} explained */
const subject = ({ provider, event = '' }) => `${provider} ${event}`;

/** @param {string[] | null} [texts] */
const paragraphs = (texts) => texts?.length ? texts.map((text) => h('p', {}, text)) : '';

/**
 * @param {ExplainedRequest} request
 * @param {string} [title]
 */
export const requestCard = (request, title = subject(request)) => card([title, code(request.paymentId)], '', facts([
  [t('Signature'), [signatureBadge(request.signature), h('p', {}, request.finding)]],
  [t('Cause'), request.cause],
  [t('Timestamp'), [freshnessBadge(request.freshness), h('p', {}, request.timing)]],
  [t('At fault'), faultBadge(request.fault)],
  [t('What to do'), request.fix],
  [t('Notes'), paragraphs(request.notes)],
  [t('Read from'), request.reading],
  [t('Recipe'), code(request.recipe)],
], 'pairs'));

/**
 * Below a ticket, only a request that is not plainly good gets a card.
 * @param {Explanation} explanation
 */
export function explanationView({ requests, ticket, notes = [], reply }) {
  const telling = ticket ? requests.filter(({ signature, freshness }) => !['valid', 'unverified'].includes(signature) || freshness === 'stale') : requests;
  const verified = requests.filter(({ signature }) => signature !== 'unverified');
  return [
    notes.map((text) => h('p', { class: 'notice' }, text)),
    ticket && ticketView(ticket),
    telling.slice(0, mostCards).map((request) => requestCard(request)),
    telling.length > mostCards && note(t('Only {0} of {1} are shown; paydrill explain --json has them all.', mostCards, telling.length)),
    ticket && verified.length > 0 && note(t('Valid signatures: {0} of {1}.', verified.filter(({ signature }) => signature === 'valid').length, verified.length)),
    ticket && verified.length < requests.length && note(t('Signatures that were not verified, for lack of their key: {0}.', requests.length - verified.length)),
    card(t('Reply for the customer'), copyButton(t('Copy'), () => reply), h('p', { class: 'reply' }, reply)),
  ];
}
