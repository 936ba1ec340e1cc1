// Buttons and forms that do something, and say how it went.

import { Refusal } from '../api.js';
import { fill, h } from '../dom.js';
import { t } from '../i18n.js';

/** @typedef {import('../dom.js').Child} Child */
/** @typedef {string | void | undefined} News What to tell of a success, if anything. */

export const toasts = h('div', { class: 'toasts', role: 'status' });

/**
 * A failure stays until it is closed or something else is said.
 * @param {string} text
 * @param {'good' | 'bad'} tone
 */
function toast(text, tone) {
  /** @type {HTMLElement} */
  const note = h('p', { class: `toast ${tone}` }, h('span', {}, text), h('button', { class: 'quiet', 'aria-label': t('Close'), onclick: () => note.remove() }, '×'));
  fill(toasts, note);
  if (tone === 'good') setTimeout(() => note.remove(), 4000);
}

/**
 * Runs work unless it is running already. Unlike disabled, aria-busy leaves the focus where it is.
 * @param {HTMLElement} element
 * @param {() => Promise<News> | News} work
 * @param {(why: string) => void} onRefusal
 */
async function run(element, work, onRefusal) {
  if (element.ariaBusy) return;
  element.ariaBusy = 'true';
  try {
    const news = await work();
    if (news) toast(news, 'good');
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    onRefusal(error.message);
  } finally {
    element.ariaBusy = null;
  }
}

/**
 * @param {string} label
 * @param {() => Promise<News> | News} work
 * @param {Parameters<typeof h>[1]} [attributes]
 */
export function action(label, work, attributes = {}) {
  /** @type {HTMLButtonElement} */
  const button = h('button', { type: 'button', 'data-key': label, ...attributes, onclick: () => run(button, work, (why) => toast(why, 'bad')) }, label);
  return button;
}

/**
 * A form that shows a refusal below itself, and keeps what was typed.
 * @param {(values: Record<string, string>) => Promise<News> | News} submit
 * @param {...Child} children
 */
export function form(submit, ...children) {
  const refusal = h('p', { class: 'refusal', role: 'alert' });
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    fill(refusal);
    run(element, () => submit(valuesOf(element)), (why) => fill(refusal, why));
  };
  const element = h('form', { autocomplete: 'off', spellcheck: 'false', onsubmit }, children, refusal);
  return element;
}

/** @param {HTMLFormElement} element */
export const valuesOf = (element) => /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(element)));

/** @param {string} label */
export const submitButton = (label) => h('button', { class: 'primary' }, label);
