// Emits any event and variant, with a payload that can be edited.

import { call } from '../api.js';
import { fill, h } from '../dom.js';
import { t } from '../i18n.js';
import { link } from '../links.js';
import { form, submitButton } from '../parts/actions.js';
import { payloadEditor } from '../parts/editor.js';
import { card, checkbox, field, heading, options } from '../parts/fields.js';

/** @typedef {import('../types.js').Page} Page */
/** @typedef {import('../types.js').Visit} Visit */

/**
 * @param {Visit} visit
 * @returns {Page}
 */
export function emitPage({ server, query }) {
  const { provider, rails } = server.sandbox;
  const event = h('select', { name: 'event' }, options(provider.events.map(({ name }) => name), query.get('event')));
  const variant = h('select', { name: 'variant' });
  const rail = h('select', { name: 'rail' });
  const paymentId = h('input', { name: 'paymentId', value: query.get('paymentId') ?? '', placeholder: t('A new one') });
  const amount = h('input', { name: 'amount', inputmode: 'decimal', placeholder: t('As in the payload') });
  const reference = h('input', { name: 'reference', placeholder: t("The payment's id") });
  const currency = h('input', { name: 'currency', placeholder: t('The usual one') });
  const checkout = checkbox(t("It is paid on the provider's own page"), { name: 'checkout' });
  const hasSiblings = provider.events.some((type) => type.with);
  const details = () => ({
    event: event.value, variant: variant.value, rail: rail.value, paymentId: paymentId.value, amount: amount.value.trim(),
    reference: reference.value, currency: currency.value.trim(), checkout: checkout.querySelector('input')?.checked,
  });

  // These make the payload, so they are locked while it has edits that they would undo.
  const source = h('fieldset', { onchange: () => editor.preview() },
    h('div', { class: 'row' }, field(t('Type'), event), field(t('Variant'), variant), rails.length > 1 && field(t('Rail'), rail)),
    h('div', { class: 'row' }, field(t('Payment'), paymentId), field(t('Amount'), amount)),
    h('div', { class: 'row' }, field(t('Reference'), reference), field(t('Currency'), currency)), hasSiblings && checkout);
  const editor = payloadEditor(details, (edited) => { source.disabled = edited; });

  function offerChoices() {
    const type = provider.events[event.selectedIndex];
    fill(variant, options(type.variants, variant.value || query.get('variant')));
    fill(rail, options([['', t('Automatic')], ...type.rails ?? rails.map(({ name }) => name).filter(Boolean)], rail.value));
  }
  event.addEventListener('change', offerChoices);
  offerChoices();

  const emit = async (/** @type {Record<string, string>} */ { count, after, unsigned, allEvents }) => {
    const body = editor.body();
    // An edited payload names its own payment and amount.
    const what = body === undefined ? details() : { ...details(), paymentId: '', amount: '', body };
    const { events } = await call('POST', 'events', {
      ...what, count: Number(count), after: after.trim() || undefined, unsigned: Boolean(unsigned), allEvents: Boolean(allEvents) || what.checkout,
    });
    location.hash = events.length === 1 ? link('events', events[0].id) : link('events');
    return events.length === 1 ? undefined : t('Events emitted: {0}.', events.length);
  };
  const delivery = h('div', { class: 'row' },
    field(t('How many'), h('input', { name: 'count', type: 'number', min: 1, max: 10000, value: 1, required: true })),
    field(t('After a wait of'), h('input', { name: 'after', placeholder: '0s' })));
  let previewed = false;
  return {
    title: t('Emit an event'),
    content: [heading(t('Emit an event')), form(emit, h('div', { class: 'columns' },
      card(t('Event'), '', source, delivery, hasSiblings && checkbox(t('Send every event of the same fact'), { name: 'allEvents' }),
        checkbox(t('Send it unsigned'), { name: 'unsigned' })), editor.element), submitButton(t('Emit')))],
    async refresh() {
      if (!previewed) await editor.preview();
      previewed = true;
    },
  };
}
