// What the lists of events and of requests share: a table, filters in the address, and paging.

import { h } from '../dom.js';
import { t } from '../i18n.js';
import { amend, here, link } from '../links.js';
import { action } from './actions.js';
import { options } from './fields.js';

/** @typedef {import('../dom.js').Child} Child */

/**
 * The class of a column places its cells when a narrow window lays each row out as a block.
 * A click anywhere on a row follows the link that has data-stop.
 * @template Row
 * @param {Array<[string, string, (row: Row) => Child]>} columns each a class, a heading and a cell
 * @param {Row[]} rows
 */
export function table(columns, rows) {
  const onclick = (/** @type {MouseEvent & {target: Element}} */ { target }) => {
    const stop = target.closest('tr')?.querySelector('a[data-stop]');
    if (stop instanceof HTMLElement && !target.closest('a') && getSelection()?.isCollapsed) stop.click();
  };
  return h('table', { class: 'list' },
    h('thead', {}, h('tr', {}, columns.map(([kind, label]) => h('th', { class: kind, scope: 'col' }, label)))),
    h('tbody', { onclick }, rows.map((row) => h('tr', {}, columns.map(([kind, , cell]) => h('td', { class: kind }, cell(row)))))));
}

/**
 * @param {string} href
 * @param {...Child} label
 */
export const rowLink = (href, ...label) => h('a', { href, 'data-key': href, 'data-stop': true }, label);

/**
 * @param {string} section
 * @param {string | number | undefined} nextCursor
 */
export function pager(section, nextCursor) {
  const { query } = here();
  const to = (/** @type {string | number} */ cursor) => link(section, '', { ...Object.fromEntries(query), cursor });
  return (query.get('cursor') || nextCursor) && h('div', { class: 'pager' },
    query.get('cursor') && h('a', { class: 'button', href: to(''), 'data-key': 'newest' }, t('Newest')),
    nextCursor && h('a', { class: 'button', href: to(nextCursor), 'data-key': 'older' }, t('Older')));
}

/**
 * Loads a list by the filters in the address. An answer that a later one has overtaken is dropped.
 * @template Answer
 * @param {import('../types.js').Visit} visit
 * @param {() => Promise<Answer>} load
 * @param {(answer: Answer) => void} show
 */
export function liveList({ server, query }, load, show) {
  let asked = 0;
  let paused = false;
  const pause = action(t('Pause'), () => setPaused(!paused), { title: t('Hold the list still') });

  /** @param {boolean} value */
  function setPaused(value) {
    paused = value;
    pause.textContent = paused ? t('Resume') : t('Pause');
    if (!paused) server.redraw();
  }

  /** @param {Record<string, string>} changes */
  function filter(changes) {
    amend(query, { ...changes, cursor: '' });
    setPaused(false);
  }

  return {
    pause,
    filter,
    async refresh() {
      if (paused) return;
      const mine = ++asked;
      const answer = await load();
      if (mine === asked) show(answer);
    },
    /** @param {string} label */
    search(label) {
      let timer = 0;
      const box = h('input', { type: 'search', 'aria-label': label, placeholder: label, maxlength: 250, value: query.get('search') ?? '' });
      box.addEventListener('input', () => {
        clearTimeout(timer);
        timer = setTimeout(() => box.isConnected && filter({ search: box.value.trim() }), 150);
      });
      return box;
    },
    /**
     * @param {string} name
     * @param {string} any the label of the choice that filters nothing
     * @param {Parameters<typeof options>[0]} choices
     */
    choice(name, any, choices) {
      /** @type {HTMLSelectElement} */
      const select = h('select', { name, 'aria-label': any, onchange: () => filter({ [name]: select.value }) }, options([['', any], ...choices], query.get(name)));
      return select;
    },
  };
}
