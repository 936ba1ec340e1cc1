// Makes elements. A string always becomes text, never markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | ReadonlyArray<unknown>} Child */

/** Characters that draw nothing, or that reorder the text around them. */
const invisible = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g; // eslint-disable-line no-control-regex

/** @param {string} text */
function printable(text) {
  return text.replace(invisible, (character) => {
    const code = character.charCodeAt(0);
    return code < 32 ? String.fromCharCode(0x2400 + code) : `⟨U+${code.toString(16).toUpperCase().padStart(4, '0')}⟩`;
  });
}

/** @param {ReadonlyArray<unknown>} children */
function fragment(children) {
  const all = new DocumentFragment();
  for (const child of children.flat(8)) {
    if (child instanceof Node) all.append(child);
    else if (child || child === 0) all.append(printable(String(child)));
  }
  return all;
}

/**
 * An attribute named on… is a listener; one that is false or undefined is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} [attributes]
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(fragment(children));
  return element;
}

/**
 * Replaces an element's children. The focus moves to the new element that has the old one's data-key.
 * @param {HTMLElement} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute('data-key');
  parent.replaceChildren(fragment(children));
  const heir = key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/**
 * An element that is drawn again only when its data has changed, so that a selection in it lasts.
 * @template Data
 * @param {(data: Data) => Child} draw
 * @param {HTMLElement} [element]
 */
export function region(draw, element = h('div', { class: 'region' })) {
  let drawn = '';
  return {
    element,
    /** @param {Data} data */
    show(data) {
      const next = JSON.stringify(data);
      if (next !== drawn) fill(element, draw(data));
      drawn = next;
    },
  };
}
