// What paydrill explain finds. The server has already put its sentences in the page's language.

import { h } from '../dom.js';
import { t } from '../i18n.js';
import { badge, freshnessBadge, signatureBadge } from './badges.js';
import { command, copyButton } from './export.js';
import { card, code, facts, note } from './fields.js';
import { time } from './time.js';

/** @import { Explained, ExplainedHistory, ExplainedRequest, Explanation } from '../types.js' */

const mostCards = 30;

/** @param {Explained} explained */
const subject = ({ provider, event = '' }) => `${provider} ${event}`;

/** @param {string} fault */
function faultBadge(fault) {
  if (fault === 'none') return badge('good', t('Nobody, as far as this shows'));
  const culprit = {
    receiver: t('The receiver'), key: t('The set-up of the key'), paste: t('The copy that was pasted'),
    sender: t('Whoever signed it'), provider: t('The retry rule of the provider'),
  }[fault];
  return culprit ? badge('bad', culprit) : badge('plain', t('This does not show'));
}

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
  [t('Recipe'), code(request.recipe)],
], 'pairs'));

/** @param {ExplainedHistory} history */
const historyCard = (history) => card([t('Deliveries of {0}', subject(history)), code(history.paymentId)], '', facts([
  [t('Attempts'), history.attempts?.map((attempt) => h('p', {},
    `${attempt.number}. `, badge(attempt.delivered ? 'good' : 'bad', attempt.result), ` ${attempt.meaning} `, attempt.at && h('small', {}, attempt.estimated && '≈ ', time(attempt.at))))],
  [t('It means'), paragraphs(history.findings)],
  [t('At fault'), faultBadge(history.fault)],
  [t('What to do'), history.fix],
  [t('Redeliver'), history.retryCommand && command(history.retryCommand)],
], 'pairs'));

/**
 * Puts what is at fault first, so that a cut leaves out what matters least.
 * @template {Explained} Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} draw
 */
const worstFirst = (items, draw) => [
  items.toSorted((a, b) => Number(a.fault === 'none') - Number(b.fault === 'none')).slice(0, mostCards).map((item) => draw(item)),
  items.length > mostCards && note(t('Only {0} of {1} are shown; paydrill explain --json has them all.', mostCards, items.length)),
];

/** @param {Explanation} explanation */
export const explanationView = ({ requests, events = [], reply }) => [
  worstFirst(requests, requestCard),
  worstFirst(events, historyCard),
  card(t('Reply for the customer'), copyButton(t('Copy'), () => reply), h('p', { class: 'reply' }, reply)),
];
