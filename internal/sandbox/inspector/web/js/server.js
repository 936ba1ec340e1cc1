// What the page knows of the server, kept up to date.

import { get, Refusal } from './api.js';

/** @typedef {'live' | 'offline' | 'locked'} Link */

/** Short, because a browser has only six connections for all the tabs of one server. */
const wait = '2s';
const leastRestMs = 300;
const reconnectMs = 1000;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function untilVisible() {
  while (document.hidden) await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
}

export class Server {
  /** @type {import('./types.js').State | undefined} A sink has none. */
  state;
  sink = { total: 0, newest: 0 };
  #readAt = 0;
  /** @type {(stale: boolean) => Promise<void>} */
  #onChange;
  /** @type {(link: Link) => void} */
  #onLink;
  /** @type {boolean | undefined} Unknown until it answers: another program may have the port after a restart. */
  #isSandbox;

  /**
   * @param {(stale: boolean) => Promise<void>} onChange stale says that the server is not the kind that it was
   * @param {(link: Link) => void} onLink
   */
  constructor(onChange, onLink) {
    this.#onChange = onChange;
    this.#onLink = onLink;
  }

  /** The state, for the pages that only a sandbox has. */
  get sandbox() {
    if (!this.state) throw new Error('a sink has no state');
    return this.state;
  }

  /** Schedule time, in milliseconds. */
  now() {
    const { clock } = this.sandbox;
    return Date.parse(clock.now) + (performance.now() - this.#readAt) * clock.scale;
  }

  /** Reads the server and has the page drawn. Call it after an action. */
  async sync() {
    const before = this.state?.provider.name;
    await this.#read();
    await this.#onChange(before !== this.state?.provider.name);
  }

  /** Has the page drawn with what it loads itself. If that fails, follow finds the server away and says so. */
  redraw() {
    this.#onChange(false).catch((error) => error instanceof Refusal || reportError(error));
  }

  async #read() {
    this.#isSandbox ??= (await get('health')).server === 'paydrill serve';
    const [state, { total, rows }] = await Promise.all([this.#isSandbox ? get('state') : undefined, get('sink/rows', { order: 'newest', limit: 1 })]);
    this.state = state;
    this.sink = { total, newest: rows[0]?.id ?? 0 };
    this.#readAt = performance.now();
  }

  /** Returns at a change, or soon without one: the sink of a sandbox has no part in the revision. */
  async #change() {
    const since = this.state?.revision;
    if (since !== undefined && (await get('changes', { since, wait })).revision !== since) return true;
    if (since === undefined) await get('sink/rows', { after: this.sink.newest, limit: 1, wait });
    const { total, rows } = await get('sink/rows', { order: 'newest', limit: 1 });
    return total !== this.sink.total || (rows[0]?.id ?? 0) !== this.sink.newest;
  }

  /** Follows the server until it asks for a token. A hidden tab asks nothing, and a busy server is asked less. */
  async follow() {
    for (let changed = true; ; await untilVisible()) {
      try {
        const began = performance.now();
        if (changed) await this.sync();
        this.#onLink('live');
        await sleep(Math.min(Math.max(leastRestMs, 3 * (performance.now() - began)), 3000));
        changed = await this.#change();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        [changed, this.#isSandbox] = [true, undefined];
        if (error.status === 401) return this.#onLink('locked');
        this.#onLink('offline');
        await sleep(reconnectMs);
      }
    }
  }
}
