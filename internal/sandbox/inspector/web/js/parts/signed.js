// The string that was signed, part by part, with what separates the parts made visible.

import { asText, fromBase64 } from '../bytes.js';
import { h } from '../dom.js';
import { size } from '../format.js';
import { t } from '../i18n.js';
import { card, code, facts, note } from './fields.js';

/** @typedef {import('../types.js').Part} Part */
/** @typedef {import('../types.js').Signed} Signed */

/** @param {Part} part */
function partView({ name, startBase64, bytes }) {
  const start = fromBase64(startBase64);
  const text = asText(start, start.length < bytes);
  if (name === '') {
    const hex = [...start].map((byte) => `0x${byte.toString(16).padStart(2, '0').toUpperCase()}`).join(' ');
    const visible = text?.replaceAll('\n', '\\n').replaceAll('\r', '\\r').replaceAll('\t', '\\t').replaceAll(' ', '␣');
    return h('div', { class: 'separator' }, h('small', {}, bytes <= 2 ? hex : t('text')), h('code', {}, visible));
  }
  if (name === 'secret') return h('div', {}, h('small', {}, name), h('em', {}, t('never shown')));
  const amount = start.length < bytes ? t('the first {0} of {1}', size(start.length), size(bytes)) : size(bytes);
  return h('div', { class: bytes > 60 && 'long' }, h('small', {}, `${name} · ${amount}`),
    text === undefined ? h('em', {}, t('not text')) : h('code', { tabindex: bytes > 600 && 0 }, text));
}

/** @param {Signed} signed */
export const signedCard = ({ provider, algorithm, encoding, place, signatures, parts }) => card(t('Signed string'), '',
  note(t('{0} signs these parts, joined with nothing between them.', provider)),
  h('div', { class: 'signed' }, parts.map(partView)),
  facts([[t('Algorithm'), code(`${algorithm}, ${encoding}`)], [t('Signature in {0}', place), signatures.map((signature) => h('div', {}, code(signature)))]]));
