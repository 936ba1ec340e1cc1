// Labelled controls, and the boxes that pages are made of.

import { h } from '../dom.js';

/** @typedef {import('../dom.js').Child} Child */

/**
 * @param {Child} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export const field = (label, control, hint) => h('label', { class: 'field' }, h('span', {}, label), control, hint && h('small', {}, hint));

/**
 * @param {string} label
 * @param {Parameters<typeof h>[1]} attributes
 */
export const checkbox = (label, attributes) => h('label', { class: 'check' }, h('input', { type: 'checkbox', ...attributes }), label);

/**
 * @param {Array<string | string[]>} choices each a value, or a value and its label
 * @param {string | null} [chosen]
 */
export const options = (choices, chosen) => choices.map((choice) => {
  const [value, label] = [choice].flat();
  return h('option', { value, selected: value === chosen }, label ?? value);
});

/**
 * Buttons of which one is pressed.
 * @param {string} name
 * @param {Array<[string, Child]>} choices each a value and its label
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export const segments = (name, choices, chosen, choose) => h('div', { class: 'segments', role: 'group', 'aria-label': name },
  choices.map(([value, label]) => h('button', {
    type: 'button', 'data-key': `${name} ${value}`, 'aria-pressed': String(value === chosen), onclick: () => choose(value),
  }, label)));

/**
 * Leaves out the facts that have no value.
 * @param {Array<[string, Child]>} pairs
 * @param {'facts' | 'pairs'} [layout] side by side, or one to a line
 */
export const facts = (pairs, layout = 'facts') => h('dl', { class: layout },
  pairs.map(([name, value]) => value && h('div', {}, h('dt', {}, name), h('dd', {}, value))));

/**
 * @param {Child} title
 * @param {Child} tools
 * @param {...Child} content
 */
export const card = (title, tools, ...content) => h('section', { class: 'card' },
  h('div', { class: 'bar' }, h('h2', {}, title), tools && h('div', { class: 'tools' }, tools)), content);

/**
 * @param {Child} title
 * @param {...Child} tools
 */
export const heading = (title, ...tools) => h('div', { class: 'bar heading' }, h('h1', {}, title), h('div', { class: 'tools' }, tools));

/** @param {...Child} text */
export const note = (...text) => h('p', { class: 'note' }, text);

/** @param {string | number | undefined} text */
export const code = (text) => text !== undefined && text !== '' && h('code', {}, text);
