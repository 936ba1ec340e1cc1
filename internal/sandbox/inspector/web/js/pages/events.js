// The front page of a sandbox: its events, newest first.

import { call, get } from '../api.js';
import { h, region } from '../dom.js';
import { number } from '../format.js';
import { t } from '../i18n.js';
import { link } from '../links.js';
import { action } from '../parts/actions.js';
import { httpStatus, statusBadge } from '../parts/badges.js';
import { destinationForm } from '../parts/destination.js';
import { faultKinds } from '../parts/faults.js';
import { heading, note, segments } from '../parts/fields.js';
import { liveList, pager, rowLink, table } from '../parts/list.js';
import { nextAttempt, time } from '../parts/time.js';

/** @typedef {import('../server.js').Server} Server */
/** @typedef {import('../types.js').Page} Page */
/** @typedef {import('../types.js').State} State */
/** @typedef {import('../types.js').StoredEvent} StoredEvent */
/** @typedef {import('../types.js').Visit} Visit */
/** @typedef {{events: StoredEvent[], nextCursor?: string}} Listed */

const mostPips = 12;

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function eventsPage(visit) {
  const { server, query } = visit;
  const load = () => get('events', {
    brief: true, status: query.get('status'), type: query.get('type'), search: query.get('search'), cursor: query.get('cursor'),
  });
  const destination = destinationForm(server);
  const first = firstSteps(server, destination.element);
  const rows = region((/** @type {{listed: Listed, query: string, rails: unknown}} */ { listed }) => eventTable(server, listed));
  const list = liveList(visit, load, (/** @type {Listed} */ listed) => {
    const { counts, rails } = server.sandbox;
    first.hidden = total(counts) + listed.events.length > 0;
    filters.hidden = rows.element.hidden = !first.hidden;
    rows.show({ listed, query: String(query), rails });
  });
  const tabs = region((/** @type {{counts: State['counts'], chosen: string}} */ { counts, chosen }) => {
    /** @type {(value: string, label: string, count: number) => [string, import('../dom.js').Child]} */
    const tab = (value, label, count) => [value, [label, h('span', { class: `count ${count ? value : ''}` }, number(count))]];
    return segments(t('Status'), [
      tab('', t('All'), total(counts)), tab('pending', t('Pending'), counts.pending),
      tab('published', t('Published'), counts.published), tab('dead', t('Dead'), counts.dead),
    ], chosen, (status) => list.filter({ status }));
  });
  const retry = region((/** @type {boolean} */ anyDead) => anyDead && action(t('Retry all dead'), async () => {
    const { requeued } = await call('POST', 'events/retry-dead');
    await server.sync();
    return t('Events queued again: {0}.', requeued);
  }));
  const warnings = region(warningsOf);
  const filters = h('div', { class: 'filters' }, tabs.element,
    list.choice('type', t('Every type'), server.sandbox.provider.events.map((event) => event.name)), list.search(t('Search ids, payloads and errors')), list.pause);
  return {
    title: t('Events'),
    content: [
      heading(t('Events'), retry.element, h('a', { class: 'button primary', href: link('emit'), 'data-key': 'emit' }, t('Emit an event'))),
      warnings.element, first, filters, rows.element,
    ],
    async refresh() {
      const { counts, rails, faults } = server.sandbox;
      tabs.show({ counts, chosen: query.get('status') ?? '' });
      retry.show(counts.dead > 0);
      destination.refresh();
      warnings.show({ stuck: counts.pending > 0 && rails.every((rail) => !rail.url), faults });
      await list.refresh();
    },
  };
}

/** @param {State['counts']} counts */
const total = (counts) => counts.pending + counts.published + counts.dead;

/** @param {{stuck: boolean, faults: State['faults']}} data */
function warningsOf({ stuck, faults }) {
  const warn = (/** @type {string} */ text) => h('p', { class: 'notice' }, text, ' ', h('a', { href: link('settings') }, t('Settings')));
  const on = faultKinds().map(({ name }) => name).filter((name) => faults[name]);
  return [stuck && warn(t('There is no destination, so events stay pending.')), on.length > 0 && warn(t('Faults are on: {0}.', on.join(', ')))];
}

/**
 * @param {Server} server
 * @param {Listed} listed
 */
function eventTable(server, { events, nextCursor }) {
  const none = nextCursor ? t('None of the events searched so far matches. Older ones may.') : t('No event matches.');
  return [
    h('div', { class: 'card flush' }, events.length === 0 ? h('p', { class: 'empty' }, none) : table([
      ['verdict', t('Status'), (event) => statusBadge(event.status)],
      ['subject', t('Type'), (event) => [rowLink(link('events', event.id), event.type), ' ', h('small', {}, event.variant === 'default' ? '' : event.variant)]],
      ['payment', t('Payment'), (event) => h('a', { href: link('payments', event.paymentId), 'data-key': `payment of ${event.id}` }, event.paymentId)],
      ['attempts', t('Attempts'), (event) => [h('span', {}, event.attemptCount), pips(event)]],
      ['answer', t('Answer'), lastAnswer],
      ['next', t('Next attempt'), (event) => nextAttempt(server, event)],
      ['when', t('Created'), (event) => time(event.createdAt)],
    ], events)),
    pager('events', nextCursor),
  ];
}

/** @param {StoredEvent} event */
function pips({ attemptCount, status }) {
  const shown = Math.min(attemptCount, mostPips);
  return h('span', { class: 'pips', 'aria-hidden': 'true' },
    Array.from({ length: shown }, (_, index) => h('i', { class: status === 'published' && index === shown - 1 ? 'good' : 'bad' })));
}

/** @param {StoredEvent} event */
function lastAnswer({ lastStatus, lastError, status }) {
  if (lastStatus) return httpStatus(lastStatus, status === 'published');
  return lastError && h('span', { class: 'status bad', title: lastError }, t('none'));
}

/**
 * @param {Server} server
 * @param {HTMLElement} destination
 */
function firstSteps(server, destination) {
  return h('div', { class: 'card first' },
    h('h2', {}, t('No events yet')),
    note(t('This sandbox stands in for {0}: it signs events, delivers them, and retries those that fail.', server.sandbox.provider.name)),
    h('ol', {},
      h('li', {}, h('h3', {}, t('Say where events go')), destination),
      h('li', {}, h('h3', {}, t('Emit an event')), note(t('It appears here at once, with every attempt to deliver it.')),
        h('a', { class: 'button primary', href: link('emit') }, t('Emit an event')))));
}
