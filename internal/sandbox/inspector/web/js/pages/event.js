// One event: its timeline, and the attempt that is chosen on it.

import { call, get } from '../api.js';
import { fill, h, region } from '../dom.js';
import { span } from '../format.js';
import { language, t } from '../i18n.js';
import { amend, link } from '../links.js';
import { action } from '../parts/actions.js';
import { statusBadge } from '../parts/badges.js';
import { bodyView } from '../parts/body.js';
import { scenarioButton } from '../parts/export.js';
import { card, code, facts, heading } from '../parts/fields.js';
import { requestPane, responsePane } from '../parts/message.js';
import { nextAttempt, time } from '../parts/time.js';
import { timeline } from '../parts/timeline.js';
import { viewer } from '../parts/viewer.js';
import { nameOf, stepsOf } from '../schedule.js';

/** @typedef {import('../schedule.js').Step} Step */
/** @typedef {import('../server.js').Server} Server */
/** @typedef {import('../types.js').Attempt} Attempt */
/** @typedef {import('../types.js').Page} Page */
/** @typedef {import('../types.js').StoredEvent} StoredEvent */
/** @typedef {import('../types.js').View} View */
/** @typedef {import('../types.js').Visit} Visit */

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function eventPage({ server, id, query }) {
  const path = `events/${encodeURIComponent(id)}`;
  const choose = (/** @type {string} */ attempt) => {
    amend(query, { attempt });
    server.redraw();
  };
  const top = region((/** @type {{event: StoredEvent, chosen: string, rails: unknown}} */ { event, chosen }) => {
    const steps = stepsOf(event, server.sandbox.provider.waitsMs);
    return [
      summary(server, path, event, () => choose('')),
      card([t('Attempts'), h('small', {}, story(event, steps))], clockButtons(server, steps), timeline(steps, chosen, choose)),
    ];
  });
  const detail = viewer(
    (/** @type {Attempt & View} */ attempt) => [t('Attempt {0}', nameOf(attempt)), h('small', {}, time(attempt.at))],
    (attempt, pretty) => [requestPane(attempt.request, pretty), responsePane(attempt, pretty)]);
  /** @type {string | undefined} */
  let shown;
  let asked = 0;
  return {
    title: t('Event {0}', id),
    content: [top.element, detail.element],
    async refresh() {
      const mine = ++asked;
      /** @type {StoredEvent} */
      const event = await get(path);
      if (mine !== asked) return;
      // Until one is chosen, the page follows the latest attempt.
      const attempt = event.attempts?.find((made) => nameOf(made) === query.get('attempt')) ?? event.attempts?.at(-1);
      const chosen = attempt ? nameOf(attempt) : '';
      top.show({ event, chosen, rails: server.sandbox.rails });
      if (shown === chosen) return;
      shown = undefined;
      if (attempt) {
        const view = `${path}/attempts/${attempt.number}`;
        await detail.load({ view, curl: `${view}/curl`, duplicate: attempt.fault === 'duplicate' });
      } else {
        fill(detail.element, card(t('Payload'), '', bodyView(new TextEncoder().encode(event.body), { pretty: true })));
      }
      if (mine === asked) shown = chosen;
    },
  };
}

/**
 * @param {Server} server
 * @param {string} path
 * @param {StoredEvent} event
 * @param {() => void} followLatest
 */
function summary(server, path, event, followLatest) {
  const retry = action(event.status === 'pending' ? t('Retry now') : t('Redeliver'), async () => {
    await call('POST', `${path}/retry`);
    followLatest();
  }, { class: 'primary', 'data-key': 'retry' });
  return [
    heading([event.type, statusBadge(event.status)], scenarioButton(`${event.type}-${event.id}`, () => get(`${path}/scenario`, { lang: language })), retry),
    facts([
      [t('Event id'), code(event.id)],
      [t('Payment'), h('a', { href: link('payments', event.paymentId), 'data-key': 'payment' }, code(event.paymentId))],
      [t('Variant'), event.variant],
      [t('Rail'), event.rail],
      [t('Signature'), event.unsigned && t('Absent')],
      [t('Held back by the fault'), event.fault],
      [t('Created'), time(event.createdAt)],
      [t('Next attempt'), nextAttempt(server, event)],
    ]),
  ];
}

/**
 * @param {StoredEvent} event
 * @param {Step[]} steps
 */
function story({ status, attemptCount }, steps) {
  const cut = steps[0]?.number > 1 ? ` ${t('Those before attempt {0} are not shown.', steps[0].number)}` : '';
  if (status === 'published') return t('Accepted on attempt {0}.', attemptCount) + cut;
  if (status === 'dead') return t('The provider gave up after attempt {0}.', attemptCount) + cut;
  const planned = steps.filter((step) => !step.attempt);
  const last = planned.at(-1);
  return last && planned.length > 1 ? t('Up to {0} more, over {1}.', planned.length, span(last.at - planned[0].at)) + cut : t('One is left.') + cut;
}

/**
 * @param {Server} server
 * @param {Step[]} steps
 */
function clockButtons(server, steps) {
  const planned = steps.filter((step) => !step.attempt);
  /** @type {(label: string, until: number) => HTMLElement} */
  const advance = (label, until) => action(label, async () => {
    await server.sync();
    await call('POST', 'clock/advance', { by: `${Math.max(0, Math.ceil(until - Date.parse(server.sandbox.clock.now)))}ms` });
    await server.sync();
  }, { title: t('Advances the clock, for every event') });
  if (planned.length === 0) return '';
  // Each wait counts from the end of an attempt, which may take as long as the deadline.
  const slack = planned.length * server.sandbox.provider.deadlineMs * Math.max(1, server.sandbox.clock.scale);
  return [advance(t('Skip to the next attempt'), planned[0].at + 1), advance(t('Skip to the end'), planned[planned.length - 1].at + slack)];
}
