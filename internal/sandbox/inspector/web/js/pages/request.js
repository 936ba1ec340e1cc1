// One request that the sink recorded.

import { get } from '../api.js';
import { fill, h } from '../dom.js';
import { language, t } from '../i18n.js';
import { link } from '../links.js';
import { freshnessBadge, httpStatus, signatureBadge } from '../parts/badges.js';
import { requestCard } from '../parts/explanation.js';
import { scenarioButton } from '../parts/export.js';
import { code, facts, heading } from '../parts/fields.js';
import { requestPane, responsePane } from '../parts/message.js';
import { time } from '../parts/time.js';
import { viewer } from '../parts/viewer.js';

/** @typedef {import('../types.js').Page} Page */
/** @typedef {import('../types.js').SinkRequest} SinkRequest */
/** @typedef {import('../types.js').Visit} Visit */

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function requestPage({ server, id }) {
  const path = `sink/${encodeURIComponent(id)}`;
  const top = h('div', { class: 'region' });
  const detail = viewer(
    (/** @type {SinkRequest} */ request) => (request.forwarded ? t('As it arrived, and the answer from {0}', request.forwarded.request.url) : t('As it arrived')),
    (request, pretty) => [requestPane(request, pretty), request.forwarded && responsePane(request.forwarded, pretty)]);
  let loaded = false;
  return {
    title: t('Request {0}', id),
    content: [top, detail.element],
    async refresh() {
      if (loaded) return; // a recorded request never changes
      const request = await detail.load({ view: `${path}/view`, curl: `${path}/curl` });
      const troubled = request.signature === 'invalid' || request.freshness === 'stale' || (request.signature === 'absent' && request.eventType);
      const explanation = troubled && await get(`${path}/explanation`, { lang: language });
      const { paymentId = '' } = request;
      fill(top,
        heading([t('Request {0}', id), code(`${request.method} ${request.path}`)],
          request.bodyBase64 && scenarioButton(`request-${id}`, () => get(`${path}/scenario`, { lang: language }))),
        facts([
          [t('Signature'), signatureBadge(request.signature)],
          [t('Timestamp'), freshnessBadge(request.freshness)],
          [t('Type'), request.eventType],
          [t('Payment'), paymentId && (server.state ? h('a', { href: link('payments', paymentId) }, code(paymentId)) : code(paymentId))],
          [t('Answer'), httpStatus(request.status)],
          [t('Received'), time(request.receivedAt)],
          [t('From'), code(`${request.remoteAddr}, ${request.proto}`)],
        ]),
        explanation && requestCard(explanation.requests[0], t('Why, by the keys held now')));
      loaded = true;
    },
  };
}
