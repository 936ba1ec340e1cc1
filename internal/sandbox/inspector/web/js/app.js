// Starts the inspector, and shows the page that the address names.

import { Refusal } from './api.js';
import { fill, h } from './dom.js';
import { language, t } from './i18n.js';
import { listenForKeys } from './keyboard.js';
import { here, link } from './links.js';
import { emitPage } from './pages/emit.js';
import { eventPage } from './pages/event.js';
import { eventsPage } from './pages/events.js';
import { explainPage } from './pages/explain.js';
import { paymentPage } from './pages/payment.js';
import { requestPage } from './pages/request.js';
import { requestsPage } from './pages/requests.js';
import { settingsPage } from './pages/settings.js';
import { tokenPage } from './pages/token.js';
import { keepTime } from './parts/time.js';
import { Server } from './server.js';
import { makeShell } from './shell.js';

/** @typedef {import('./types.js').Page} Page */
/** @typedef {import('./types.js').Visit} Visit */

const server = new Server(onChange, onLink);
const shell = makeShell(server);
/** @type {Page | undefined} */
let page;

/**
 * @param {string} section
 * @param {Visit} visit
 * @returns {Page}
 */
function pageFor(section, visit) {
  if (section === 'sink') return visit.id ? requestPage(visit) : requestsPage(visit);
  if (section === 'explain') return explainPage();
  if (server.state) {
    if (section === 'events') return visit.id ? eventPage(visit) : eventsPage(visit);
    if (section === 'payments' && visit.id) return paymentPage(visit);
    if (section === 'emit') return emitPage(visit);
    if (section === 'settings') return settingsPage(visit);
  }
  return { title: t('Not found'), content: problem(t('This server has no such page.')) };
}

/** @param {string} why */
const problem = (why) => h('div', { class: 'card empty' },
  h('h1', {}, t('This cannot be shown')), h('p', {}, why), h('a', { href: link('') }, t('Go to the front page')));

/** @param {boolean} stale */
async function onChange(stale) {
  const { section, id, query } = here();
  const current = section || (server.state ? 'events' : 'sink');
  if (stale || !page) page = pageFor(current, { server, id, query });
  const drawing = page;
  shell.show(current);
  try {
    await drawing.refresh?.();
  } catch (error) {
    if (!(error instanceof Refusal) || error.status === 0 || error.status === 401) throw error;
    if (page === drawing) present({ title: t('This cannot be shown'), content: problem(error.message) });
    return;
  }
  if (page === drawing) present(drawing);
}

/** @type {Page | undefined} */
let presented;

/** @param {Page} next */
function present(next) {
  if (next === presented) return;
  fill(shell.main, next.content);
  document.title = `${next.title} · paydrill`;
  const wanted = shell.main.querySelector('[autofocus]');
  if (wanted instanceof HTMLElement) wanted.focus();
  else if (presented) shell.main.focus({ preventScroll: true });
  scrollTo(0, 0);
  presented = next;
  performance.mark('presented');
}

/** @param {import('./server.js').Link} state */
function onLink(state) {
  shell.showLink(state);
  if (state === 'locked') present(tokenPage(() => server.follow()));
  if (state === 'live' && !page) server.redraw(); // the address changed while the first page was loading
}

addEventListener('hashchange', () => {
  page = undefined;
  if (shell.isLive()) server.redraw();
});

document.documentElement.lang = language;
listenForKeys();
keepTime(server);
server.follow();
