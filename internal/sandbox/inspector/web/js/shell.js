// What is around every page: the navigation, the clock, and the state of the connection.

import { call } from './api.js';
import { fill, h, region } from './dom.js';
import { number } from './format.js';
import { language, switchLanguage, t } from './i18n.js';
import { link } from './links.js';
import { action, toasts } from './parts/actions.js';
import { clockFace } from './parts/time.js';

/** @typedef {import('./server.js').Link} Link */
/** @typedef {import('./server.js').Server} Server */

function themeButton() {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem('paydrill.theme') ?? '';
  const onclick = () => {
    const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
    const next = (root.dataset.theme || system) === 'dark' ? 'light' : 'dark';
    localStorage.setItem('paydrill.theme', root.dataset.theme = next === system ? '' : next);
  };
  const label = t('Switch between light and dark');
  return h('button', { class: 'quiet theme', 'aria-label': label, title: label, onclick });
}

function languageButton() {
  const [lang, name] = language === 'es' ? ['en', 'English'] : ['es', 'Español'];
  return h('button', { class: 'quiet', lang, onclick: switchLanguage }, name);
}

/** @param {{section: string, events?: number, requests: number}} data */
function navigation({ section, events, requests }) {
  /** @type {(name: string, label: string, count?: number, also?: string[]) => HTMLElement} */
  const item = (name, label, count, also = []) => h('a', { href: link(name), 'data-key': name, 'aria-current': [name, ...also].includes(section) && 'page' },
    label, count ? h('span', { class: 'count' }, number(count)) : '');
  const isSandbox = events !== undefined;
  return [
    isSandbox && item('events', t('Events'), events, ['payments', 'emit']),
    item('sink', t('Sink'), requests),
    item('explain', t('Explain')),
    isSandbox && item('settings', t('Settings')),
  ];
}

/** @param {Server} server */
function clock(server) {
  const advance = (/** @type {string} */ by) => action(`+${by}`, async () => {
    await call('POST', 'clock/advance', { by });
    await server.sync();
  }, { title: t('Advance the clock by {0}', by) });
  return h('div', { class: 'clock', role: 'group', 'aria-label': t('Schedule time') },
    h('a', { href: link('settings'), title: t('Schedule time') }, clockFace(server)), h('div', { class: 'segments' }, ['1m', '1h', '24h'].map(advance)));
}

/** @param {Server} server */
export function makeShell(server) {
  const name = region((/** @type {string} */ text) => text, h('span', { class: 'server' }));
  const nav = region(navigation, h('nav'));
  const time = region((/** @type {boolean} */ wanted) => wanted && clock(server));
  const trouble = region((/** @type {string} */ why) => why && h('p', { class: 'banner' }, t('Deliveries have stopped: {0}', why)));
  const [light, offline] = [h('span', { class: 'light' }), h('div', { role: 'alert' })];
  const main = h('main', { tabindex: -1 });
  fill(document.body,
    h('button', { class: 'skip', onclick: () => main.focus() }, t('Skip to the content')),
    h('header', {}, h('a', { class: 'brand', href: link('') }, 'paydrill', name.element), nav.element, time.element,
      h('div', { class: 'preferences' }, light, languageButton(), themeButton())),
    h('div', { class: 'banners' }, offline, trouble.element), main, toasts);
  return {
    main,
    isLive: () => light.dataset.link === 'live',
    /** @param {string} section */
    show(section) {
      const { state, sink } = server;
      name.show(state?.provider.name ?? 'sink');
      nav.show({ section, events: state && state.counts.pending + state.counts.published + state.counts.dead, requests: sink.total });
      time.show(Boolean(state));
      trouble.show(state?.trouble ?? '');
    },
    /** @param {Link} state */
    showLink(state) {
      if (light.dataset.link === state) return;
      light.dataset.link = state;
      fill(light, { live: t('Live'), offline: t('Offline'), locked: t('Locked') }[state]);
      fill(offline, state === 'offline' && h('p', { class: 'banner' }, t('The server does not answer, so this may be out of date. The page reconnects by itself.')));
    },
  };
}
