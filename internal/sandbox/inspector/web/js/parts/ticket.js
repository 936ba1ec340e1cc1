// What went wrong across many deliveries, with each payment's timeline.

import { h } from '../dom.js';
import { span } from '../format.js';
import { t } from '../i18n.js';
import { badge, faultBadge } from './badges.js';
import { command } from './export.js';
import { card, code, facts, note } from './fields.js';
import { time } from './time.js';

/** @typedef {import('../types.js').Ticket} Ticket */
/** @typedef {import('../types.js').TicketCase} TicketCase */
/** @typedef {import('../types.js').TicketStep} TicketStep */

const mostCases = 30;
const mostSteps = 60;

/**
 * Places each moment from 0 to 1. Gaps run from milliseconds to days, so each is drawn by its logarithm.
 * @param {number[]} moments
 */
function scaleOf(moments) {
  const sorted = [...new Set(moments)].sort((a, b) => a - b);
  /** @type {Map<number, number>} */
  const places = new Map();
  let length = 0;
  for (const [index, at] of sorted.entries()) {
    length += index && Math.log1p((at - sorted[index - 1]) / 1000);
    places.set(at, length);
  }
  return (/** @type {number} */ at) => (places.get(at) ?? 0) / (length || 1);
}

/** @param {TicketStep} step */
const toneOf = ({ delivered, neutral }) => delivered ? 'good' : neutral ? 'plain' : 'bad';

/**
 * Each step is a bar as long as it took, so that one which overlaps the next shows.
 * @param {TicketStep[]} steps
 */
function paymentTimeline(steps) {
  const timed = steps.every((step) => step.at);
  const spans = steps.map(({ at = '', durationMs = 0 }, index) => timed ? [Date.parse(at), Date.parse(at) + durationMs] : [index * 1000, index * 1000]);
  const place = scaleOf(spans.flat());
  return h('ol', { class: 'story' }, steps.map((step, index) => {
    const [start, end] = spans[index].map(place);
    const bar = h('i', { class: toneOf(step) });
    bar.style.setProperty('--start', String(start));
    bar.style.setProperty('--length', String(end - start));
    const where = step.line && [step.file, t('line {0}', String(step.line))].filter(Boolean).join(', ');
    return h('li', {},
      h('div', { class: 'when' }, step.at && h('small', {}, step.estimated && '≈ ', time(step.at)), h('span', { class: 'track' }, bar)),
      h('div', {},
        h('p', {}, badge(toneOf(step), step.result), ' ', code(step.event), step.number > 0 && ` ${t('attempt {0}', step.number)}`, step.durationMs ? `, ${span(step.durationMs)}` : ''),
        h('small', {}, [step.meaning, where].filter(Boolean).join(' · '))));
  }));
}

/** @param {TicketCase} found */
const caseCard = ({ problems, provider = '', paymentId, shown, remarks = [], fault, fix, timeline }) => card(
  problems[0]?.title ?? [t('Deliveries of {0}', provider), code(paymentId)], '',
  timeline.length > 0 && paymentTimeline(timeline.slice(-mostSteps)),
  facts([
    [t('Certain'), shown],
    ...problems.map(({ certain, finding }) => /** @type {[string, string]} */ ([certain ? t('Certain') : t('Likely'), finding])),
    [t('It means'), remarks.join(' ')],
    [t('At fault'), faultBadge(fault)],
    [t('What to do'), fix],
  ], 'pairs'));

/** @param {Ticket} ticket */
export function ticketView({ cases, atStake = [], summary = [], redeliver = [] }) {
  const told = cases[0]?.problems.length ? cases.filter(({ problems }) => problems.length) : cases;
  return [
    told.slice(0, mostCases).map(caseCard),
    told.length > mostCases && note(t('Only {0} of {1} are shown; paydrill explain --json has them all.', mostCases, told.length)),
    card(t('In all'), '', atStake.map(({ text }) => h('p', {}, h('b', {}, text))), h('p', {}, summary.join(' '))),
    redeliver.length > 0 && card(t('Redeliver'), '', note(t('Nothing was run. Set API_BASE and API_KEY first.')), command(redeliver.join('\n'))),
  ];
}
