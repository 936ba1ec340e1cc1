// Shows one recorded request: pretty or raw, and with its credentials hidden until they are asked for.

import { get } from '../api.js';
import { fill, h } from '../dom.js';
import { t } from '../i18n.js';
import { action } from './actions.js';
import { copyButton } from './export.js';
import { card, segments } from './fields.js';
import { signedCard } from './signed.js';

/** @typedef {import('../dom.js').Child} Child */
/** @typedef {{view: string, curl: string, duplicate?: boolean}} Source The routes that describe a request. */

/**
 * @template {import('../types.js').View} Shown
 * @param {(shown: Shown) => Child} title
 * @param {(shown: Shown, pretty: boolean) => Child} panes
 */
export function viewer(title, panes) {
  const element = h('div', { class: 'region' });
  let asked = 0;

  /**
   * @param {Source} source
   * @param {boolean} [reveal]
   * @returns {Promise<Shown>}
   */
  async function load(source, reveal = false) {
    const mine = ++asked;
    const shown = await get(source.view, { duplicate: source.duplicate, reveal });
    if (mine === asked) draw(source, reveal, shown);
    return shown;
  }

  /** @type {(source: Source, reveal: boolean, shown: Shown) => void} */
  function draw(source, reveal, shown) {
    const form = localStorage.getItem('paydrill.form') ?? 'pretty';
    const tools = [
      (shown.hidden || reveal) && action(reveal ? t('Hide credentials') : t('Show credentials'), async () => void await load(source, !reveal), { 'data-key': 'reveal' }),
      copyButton(t('Copy as curl'), async () => (await get(source.curl, { duplicate: source.duplicate, reveal })).curl),
      segments(t('View'), [['pretty', t('Pretty')], ['raw', t('Raw')]], form, (chosen) => {
        localStorage.setItem('paydrill.form', chosen);
        draw(source, reveal, shown);
      }),
    ];
    fill(element, card(title(shown), tools, h('div', { class: 'panes' }, panes(shown, form === 'pretty'))), shown.signed && signedCard(shown.signed));
  }

  return { element, load };
}
