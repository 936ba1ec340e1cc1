// Shortcuts: / searches, j and k step through rows or attempts, and e emits.

/** @param {number} by */
function step(by) {
  const stops = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('main [data-stop]')]);
  const focused = stops.findIndex((stop) => stop === document.activeElement);
  const at = focused >= 0 ? focused : stops.findIndex((stop) => stop.ariaPressed === 'true');
  const next = stops[Math.max(0, Math.min(stops.length - 1, at + by))];
  next?.focus();
  if (next instanceof HTMLButtonElement) next.click();
}

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement | null} */ (document.querySelector(selector));

export function listenForKeys() {
  /** @type {Record<string, () => void>} */
  const shortcuts = {
    '/': () => find('input[type=search]')?.focus(),
    e: () => find('a[data-key=emit]')?.click(),
    j: () => step(1),
    k: () => step(-1),
  };
  addEventListener('keydown', (event) => {
    const typing = event.target instanceof Element && event.target.closest('input, textarea, select, dialog');
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(shortcuts, event.key)) return;
    event.preventDefault();
    shortcuts[event.key]();
  });
}
