// Shows a body as JSON, text or hex, and says so when that is only its start.

import { asText, hexDump } from '../bytes.js';
import { h } from '../dom.js';
import { size } from '../format.js';
import { t } from '../i18n.js';
import { layOut } from '../json.js';
import { action } from './actions.js';
import { save } from './export.js';
import { note } from './fields.js';

const mostText = 64 * 1024;
const mostBinary = 2 * 1024;

/**
 * @param {string} text
 * @param {boolean} pretty
 */
export function textView(text, pretty) {
  const pieces = pretty && layOut(text);
  return h('pre', { class: 'body', tabindex: 0 }, pieces ? pieces.map((piece) => (piece.kind ? h('span', { class: piece.kind }, piece.text) : piece.text)) : text);
}

/**
 * @param {Uint8Array} bytes
 * @param {{pretty: boolean, truncated?: boolean}} options truncated says that the server kept only these bytes
 */
export function bodyView(bytes, { pretty, truncated }) {
  if (bytes.length === 0 && !truncated) return note(t('No body.'));
  const text = asText(bytes.subarray(0, mostText), truncated || bytes.length > mostText);
  const shown = Math.min(bytes.length, text === undefined ? mostBinary : mostText);
  const cuts = [
    text === undefined && t('This is not UTF-8 text, so it is shown in hex.'),
    shown < bytes.length && t('Only the first {0} of {1} are shown.', size(shown), size(bytes.length)),
    truncated && t('The body went on, but only {0} of it was kept.', size(bytes.length)),
  ].filter(Boolean);
  return [
    cuts.length > 0 && h('p', { class: 'notice' }, cuts.join(' ')),
    text === undefined ? h('pre', { class: 'body hex', tabindex: 0 }, hexDump(bytes.subarray(0, shown))) : textView(text, pretty),
    h('div', { class: 'bar' }, note(size(bytes.length)),
      action(t('Download the body'), () => save(text === undefined ? 'body.bin' : 'body.txt', bytes), { class: 'quiet' })),
  ];
}
