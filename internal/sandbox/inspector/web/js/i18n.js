// Text is written in English where it is used, and es.js maps it to Spanish.

import { spanish } from './es.js';

const wanted = new URLSearchParams(location.search).get('lang') ?? localStorage.getItem('paydrill.lang') ?? navigator.language;

export const language = wanted.toLowerCase().startsWith('es') ? 'es' : 'en';

/** The browser's own way to write numbers and dates, if it is of the same language. */
export const locale = navigator.language.match(`^${language}(-[A-Z0-9]{2,3})?(?![a-z])`)?.[0] ?? (language === 'es' ? 'es-419' : 'en');

/**
 * @param {string} english a literal in single quotes, so that the test for missing translations finds it
 * @param {...(string | number)} values what {0}, {1} and so on stand for
 */
export function t(english, ...values) {
  const text = (language === 'es' && spanish[english]) || english;
  return text.replace(/\{(\d)\}/g, (_, index) => values[index].toLocaleString(locale));
}

export function switchLanguage() {
  localStorage.setItem('paydrill.lang', language === 'es' ? 'en' : 'es');
  history.replaceState(null, '', location.pathname + location.hash);
  location.reload();
}
