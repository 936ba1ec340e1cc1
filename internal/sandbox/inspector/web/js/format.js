// Writes times, spans and sizes.

import { locale } from './i18n.js';

const clockFormat = new Intl.DateTimeFormat(locale, { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' });
const dayFormat = new Intl.DateTimeFormat(locale, { month: 'short', day: 'numeric' });
const numberFormat = new Intl.NumberFormat(locale, { maximumFractionDigits: 1 });

/** @param {number} value */
export const number = (value) => numberFormat.format(value);

/** @param {string | number} at */
export const moment = (at) => `${dayFormat.format(new Date(at))} ${clockFormat.format(new Date(at))}`;

/**
 * Gives the two largest units, as in 1h 30m.
 * @param {number} ms
 */
export function span(ms) {
  if (ms < 999.5) return `${ms < 10 ? number(ms) : Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  const amounts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const first = amounts.findIndex(Boolean);
  return [first, first + 1].filter((unit) => amounts[unit]).map((unit) => amounts[unit] + 'dhms'[unit]).join(' ');
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${number(bytes / 1024)} KiB` : `${number(bytes / 2 ** 20)} MiB`;
}
