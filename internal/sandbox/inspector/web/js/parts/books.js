// A payment's books: its order, its facts with what each left moved, and a refund.

import { call } from '../api.js';
import { fill, h } from '../dom.js';
import { t } from '../i18n.js';
import { link } from '../links.js';
import { form, submitButton } from './actions.js';
import { card, checkbox, code, facts, field, note } from './fields.js';
import { time } from './time.js';

/** @typedef {import('../types.js').Fact} Fact */
/** @typedef {import('../types.js').Payment} Payment */
/** @typedef {import('../types.js').Provider} Provider */

/** @param {Payment} payment */
export function books({ id, order, ids = {}, checkout, facts: happened, moved }) {
  const others = order.payments.filter((other) => other !== id);
  /** @type {Array<[string, import('../dom.js').Child]>} */
  const objects = Object.entries(ids).filter(([, its]) => its !== id).map(([name, its]) => [name, code(its)]);
  return h('div', { class: 'columns' },
    card(t('Order'), '', facts([
      [t('Reference'), code(order.reference)], [t('Amount'), order.amount.text], [t('Kind'), order.kind], [t('Customer'), code(order.customer)],
      [t('Metadata'), order.metadata && code(JSON.stringify(order.metadata))],
      [t('Made through'), checkout && t("the provider's own page")],
      [t('Its other payments'), others.length > 0 && others.map((other) => h('div', {}, h('a', { href: link('payments', other) }, other)))],
      ...objects,
    ], 'pairs')),
    card(t('Money'), h('strong', { class: 'moved' }, t('Moved: {0}', moved.text)), happened.length > 0 ? statement(happened) : note(t('Nothing has happened to it yet.'))));
}

/** @param {Fact[]} happened */
const statement = (happened) => h('table', { class: 'statement' },
  h('thead', {}, h('tr', {}, [t('When'), t('Fact'), t('Moved after it')].map((label) => h('th', { scope: 'col' }, label)))),
  h('tbody', {}, happened.map(({ at, outcome, refund, moved }) => h('tr', {},
    h('td', {}, time(at)), h('td', {}, outcome, refund && [' ', h('span', {}, `−${refund.text}`)]), h('td', {}, h('span', {}, moved.text))))));

/**
 * It is drawn once, so that what is typed outlasts a refresh.
 * @param {string} paymentId
 * @param {Provider} provider
 */
export function refundForm(paymentId, provider) {
  const reversals = provider.events.filter(({ outcome }) => outcome === 'reversed');
  const [sum, label] = [h('input', { name: 'sum', inputmode: 'decimal', placeholder: t('All that is left') }), h('span')];
  let currency = '';
  const send = async (/** @type {Record<string, string>} */ { allEvents }) => {
    const typed = sum.value.trim();
    await call('POST', 'events', { event: 'reversed', paymentId, allEvents: Boolean(allEvents), refund: typed && `${typed} ${currency}` });
    sum.value = '';
    return t('The refund is sent.');
  };
  const element = h('div', { class: 'region', hidden: true }, card(t('Refund'), '', form(send,
    h('div', { class: 'row' }, field(label, sum), submitButton(t('Send a refund'))),
    reversals.some((event) => event.with) && checkbox(t('Send every event of the same fact'), { name: 'allEvents', checked: true }))));
  return {
    element,
    /** @param {Payment} payment */
    show({ order, moved, outcome }) {
      currency = order.currency;
      fill(label, currency ? t('Sum in {0}', currency) : t('Amount'));
      element.hidden = reversals.length === 0 || moved.minor === 0 || outcome === 'disputed';
    },
  };
}
