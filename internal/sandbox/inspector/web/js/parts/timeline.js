// Draws an event's attempts as hops: the longer the wait, the higher and wider its arc.

import { h } from '../dom.js';
import { moment, span } from '../format.js';
import { t } from '../i18n.js';
import { nameOf } from '../schedule.js';
import { result } from './badges.js';

/** @typedef {import('../schedule.js').Step} Step */

/**
 * @param {Step[]} steps
 * @param {string} chosen
 * @param {(name: string) => void} choose
 */
export function timeline(steps, chosen, choose) {
  // Waits run from seconds to hours, so the scale is logarithmic.
  const reach = (/** @type {number} */ ms) => Math.log1p(ms / 1000);
  const longest = Math.max(reach(60_000), ...steps.map((step) => reach(step.waitMs)));
  const next = steps.find((step) => !step.attempt);
  return h('ol', { class: 'timeline' }, steps.map((step, index) => {
    const kinds = [step.attempt ? 'made' : 'planned', step === next && 'next', step.redelivery && 'redelivery'];
    const item = h('li', { class: kinds.filter(Boolean).join(' ') },
      index > 0 && h('span', { class: 'hop' }, h('span', {}, hopLabel(step))), stop(step, step === next, chosen, choose));
    item.style.setProperty('--reach', String(step.redelivery ? 0.35 : reach(step.waitMs) / longest));
    return item;
  }));
}

/** @param {Step} step */
function hopLabel({ attempt, redelivery, waitMs }) {
  if (attempt?.fault === 'duplicate') return t('duplicate');
  return redelivery ? t('redelivery') : span(waitMs);
}

/**
 * @param {Step} step
 * @param {boolean} isNext
 * @param {string} chosen
 * @param {(name: string) => void} choose
 */
function stop({ number, at, attempt }, isNext, chosen, choose) {
  if (!attempt) return h('span', { class: 'stop', title: moment(at) }, h('b', {}, number), h('small', {}, isNext ? t('next') : '\u00a0'));
  const name = nameOf(attempt);
  return h('button', {
    class: `stop ${attempt.ok ? 'good' : 'bad'}`, title: moment(at), 'aria-label': t('Attempt {0}: {1}', name, result(attempt)),
    'aria-pressed': String(name === chosen), 'data-key': `attempt ${name}`, 'data-stop': true, onclick: () => choose(name),
  }, h('b', {}, name), h('small', {}, result(attempt)));
}
