// The sink's requests, newest first.

import { call, get } from '../api.js';
import { h, region } from '../dom.js';
import { size } from '../format.js';
import { t } from '../i18n.js';
import { link } from '../links.js';
import { action } from '../parts/actions.js';
import { freshnessBadge, httpStatus, signatureBadge } from '../parts/badges.js';
import { command } from '../parts/export.js';
import { code, heading, note } from '../parts/fields.js';
import { liveList, pager, rowLink, table } from '../parts/list.js';
import { time } from '../parts/time.js';

/** @typedef {import('../types.js').Page} Page */
/** @typedef {import('../types.js').SinkRow} SinkRow */
/** @typedef {import('../types.js').Visit} Visit */
/** @typedef {{rows: SinkRow[], total: number, dropped: number, nextCursor?: number}} Listed */

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function requestsPage(visit) {
  const { server, query } = visit;
  const address = location.origin + (server.state ? '/_sink' : '/');
  const load = () => get('sink/rows', {
    order: 'newest', limit: 50, method: query.get('method'), signature: query.get('signature'), search: query.get('search'), cursor: query.get('cursor'),
  });
  const rows = region((/** @type {{listed: Listed | null, query: string}} */ { listed }) => (listed ? requestTable(listed) : firstSteps(address)));
  const list = liveList(visit, load, (/** @type {Listed} */ listed) => {
    filters.hidden = clear.hidden = server.sink.total + listed.total === 0;
    rows.show({ listed: filters.hidden ? null : listed, query: String(query) });
  });
  const clear = action(t('Clear'), async () => {
    if (!confirm(t('Forget every request that the sink holds?'))) return;
    await call('DELETE', 'sink');
    list.filter({});
  });
  const filters = h('div', { class: 'filters' },
    list.choice('method', t('Every method'), ['POST', 'GET', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS']),
    list.choice('signature', t('Any signature'), [['valid', t('Valid')], ['invalid', t('Invalid')], ['absent', t('Absent')], ['unverified', t('Unverified')]]),
    list.search(t('Search URLs, headers and bodies')), list.pause);
  return { title: t('Sink'), content: [heading([t('Sink'), code(address)], clear), filters, rows.element], refresh: list.refresh };
}

/** @param {Listed} listed */
function requestTable({ rows, dropped, nextCursor }) {
  return [
    h('div', { class: 'card flush' }, rows.length === 0 ? h('p', { class: 'empty' }, t('No request matches.')) : table([
      ['verdict wide', t('Signature'), (row) => (row.signature === 'valid' && row.freshness === 'stale' ? freshnessBadge('stale') : signatureBadge(row.signature))],
      ['subject', t('Request'), (row) => [rowLink(link('sink', row.id), `${row.method} ${row.path}`), ' ', h('small', {}, `#${row.id}`)]],
      ['type', t('Type'), (row) => row.eventType],
      ['payment', t('Payment'), (row) => row.paymentId],
      ['answer', t('Answer'), (row) => httpStatus(row.status)],
      ['size', t('Size'), (row) => size(row.bytes)],
      ['when', t('Received'), (row) => time(row.receivedAt)],
    ], rows)),
    dropped > 0 && note(t('Older requests dropped to stay within the limits: {0}.', dropped)),
    pager('sink', nextCursor),
  ];
}

/** @param {string} address */
const firstSteps = (address) => h('div', { class: 'card first' },
  h('h2', {}, t('No requests yet')),
  note(t('The sink records every request byte for byte. Point a webhook at it, or try it from a terminal:')),
  command(`curl '${address}' -H 'Content-Type: application/json' -d '{"hello":"world"}'`));
