// The payload of an event that is about to be emitted.

import { call, Refusal } from '../api.js';
import { fill, h } from '../dom.js';
import { t } from '../i18n.js';
import { compact, layOut } from '../json.js';
import { action } from './actions.js';
import { card, checkbox, note } from './fields.js';

/**
 * @param {() => object} details
 * @param {(edited: boolean) => void} onEdited
 */
export function payloadEditor(details, onEdited) {
  const area = h('textarea', { name: 'body', rows: 18, 'aria-label': t('Payload'), oninput: () => setEdited(true) });
  const compacted = checkbox(t('Send JSON without the white space between its tokens'), { checked: true });
  const discard = action(t('Discard the edits'), () => preview(true));
  const [hint, refusal] = [note(), h('p', { class: 'refusal', role: 'alert' })];
  let edited = false;
  let asked = 0;

  /** @param {boolean} value */
  function setEdited(value) {
    edited = value;
    discard.hidden = compacted.hidden = !edited;
    fill(hint, edited ? t('It is signed and sent as you wrote it, ids included, even if it is not JSON.') : t('Edit it if you like. If you do not, each event gets new ids.'));
    onEdited(edited);
  }

  async function preview(overwrite = false) {
    const mine = ++asked;
    const answer = await call('POST', 'events/preview', details()).catch((error) => ({ why: error.message }));
    if (mine !== asked || (edited && !overwrite)) return;
    fill(refusal, answer.why);
    if (answer.body) area.value = layOut(answer.body)?.map((piece) => piece.text).join('') ?? answer.body;
    setEdited(false);
  }

  return {
    element: card(t('Payload'), discard, hint, area, compacted, refusal),
    preview,
    /** Returns undefined unless the payload was edited. */
    body() {
      if (!edited) return undefined;
      if (area.value === '') throw new Refusal(400, t('The payload is empty. Write one, or discard the edits.'));
      return compacted.querySelector('input')?.checked ? compact(area.value) : area.value;
    },
  };
}
