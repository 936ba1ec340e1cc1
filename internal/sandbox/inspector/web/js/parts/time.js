// Times on the page, and the tick that keeps those that move up to date.

import { h } from '../dom.js';
import { moment, number, span } from '../format.js';
import { t } from '../i18n.js';

/** @typedef {import('../server.js').Server} Server */

/** @param {string} at */
export const time = (at) => h('time', { datetime: at, title: at }, moment(at));

/**
 * @param {Server} server
 * @param {import('../types.js').StoredEvent} event
 */
export function nextAttempt(server, { status, nextAttemptAt: at, rail = '' }) {
  if (status !== 'pending' || !at) return '';
  if (!server.sandbox.rails.some(({ name, url }) => name === rail && url)) return t('no destination');
  return h('time', { datetime: at, title: moment(at), 'data-ticks': true }, ticking(server, at));
}

/** @param {Server} server */
export const clockFace = (server) => h('time', { 'data-ticks': true }, ticking(server, ''));

/**
 * @param {Server} server
 * @param {string} until "" for the clock itself
 */
function ticking(server, until) {
  if (until) {
    const left = Date.parse(until) - server.now();
    return left > 0 ? t('in {0}', span(Math.max(left, 1000))) : t('now');
  }
  const { scale } = server.sandbox.clock;
  const speed = scale === 0 ? t('stopped') : `×${number(scale)}`;
  return scale === 1 ? moment(server.now()) : `${moment(server.now())} · ${speed}`;
}

/** @param {Server} server */
export function keepTime(server) {
  setInterval(() => {
    if (document.hidden || !server.state) return;
    for (const element of document.querySelectorAll('[data-ticks]')) {
      const text = ticking(server, element.getAttribute('datetime') ?? '');
      if (text !== element.textContent) element.textContent = text;
    }
  }, 250);
}
