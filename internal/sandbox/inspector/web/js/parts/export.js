// Takes things out of the page: to the clipboard, or to a file.

import { h } from '../dom.js';
import { t } from '../i18n.js';
import { action } from './actions.js';

/**
 * A page that came over plain HTTP from another machine has no clipboard, so it offers the text instead.
 * @param {string} text
 */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return t('Copied.');
  } catch {
    const area = h('textarea', { readonly: true, rows: 12, 'aria-label': t('Copy this text') });
    area.value = text;
    /** @type {HTMLDialogElement} */
    const dialog = h('dialog', { class: 'card', onclose: () => dialog.remove() },
      h('h2', {}, t('Copy this text')), area, action(t('Close'), () => dialog.close()));
    document.body.append(dialog);
    dialog.showModal();
    area.select();
    return undefined;
  }
}

/**
 * @param {string} label
 * @param {() => string | Promise<string>} text
 */
export const copyButton = (label, text) => action(label, async () => copy(await text()));

/**
 * @param {string} name
 * @param {BlobPart} content
 */
export function save(name, content) {
  // With this type, a browser never shows the content as a page of ours.
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  h('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {string} subject
 * @param {() => Promise<{yaml: string}>} write
 */
export const scenarioButton = (subject, write) => action(t('Save as a scenario'), async () => {
  const name = `${subject.replace(/[^\w-]+/g, '-').slice(0, 60)}.yaml`;
  save(name, (await write()).yaml);
  return t('Saved. Play it with: {0}', `paydrill run ${name}`);
});

/** @param {string} text */
export const command = (text) => h('div', { class: 'command' }, h('pre', {}, text), copyButton(t('Copy'), () => text));
