// The control API's JSON, as far as the page reads it. /_control/openapi.json has the rest.

/**
 * @typedef {{name: string, outcome: string, with?: string, variants: string[], rails?: string[]}} EventType
 * @typedef {{name: string, events: EventType[], routes: string[], signed: string, publishesKeys: boolean,
 *   unsignedBeforeKey: boolean, resign: boolean, deadlineMs: number, waitsMs: number[]}} Provider
 * @typedef {{name: string, url: string, nextUrl?: string, nextAt?: string, hasKey: boolean}} Rail
 * @typedef {'pending' | 'published' | 'dead'} Status
 * @typedef {{revision: number, provider: Provider, rails: Rail[], clock: {now: string, scale: number},
 *   counts: Record<Status, number>, faults: Record<string, number | string>, options: {backdate: boolean},
 *   keyIds: string[], trouble?: string}} State
 * @typedef {{rail?: string, secret?: string, id?: string, public?: string}} Key
 *
 * @typedef {Record<string, string[]>} Fields
 * @typedef {{method: string, url: string, headers: Fields, bodyBase64: string | null}} WireRequest
 * @typedef {{status: number, headers: Fields, bodyBase64: string | null, truncated?: boolean}} WireResponse
 * @typedef {{startedAt: string, durationMs: number, request: WireRequest, response: WireResponse | null,
 *   failure?: string, error?: string}} Exchange
 * @typedef {Exchange & {number: number, at: string, ok: boolean, fault?: string}} Attempt
 * @typedef {{id: string, paymentId: string, type: string, outcome: string, variant: string, rail?: string, unsigned?: boolean,
 *   status: Status, fault?: string, createdAt: string, nextAttemptAt?: string, attemptCount: number,
 *   lastStatus?: number, lastError?: string, body?: string, attempts?: Attempt[]}} StoredEvent
 * @typedef {{at: string, status: number, outcome?: string}} Lookup
 * @typedef {{minor: number, text: string}} Sum
 * @typedef {{outcome: string, at: string, refund?: Sum, moved: Sum}} Fact
 * @typedef {{reference: string, kind?: string, amount: Sum, currency: string, customer?: string, metadata?: Record<string, string>,
 *   payments: string[]}} Order
 * @typedef {{id: string, outcome: string, order: Order, checkout?: boolean, ids?: Record<string, string>, facts: Fact[], moved: Sum,
 *   record?: object, events: StoredEvent[], lookups: Lookup[]}} Payment
 *
 * @typedef {{name: string, startBase64: string | null, bytes: number}} Part
 * @typedef {{provider: string, algorithm: string, encoding: string, place: string, signatures: string[], parts: Part[]}} Signed
 * @typedef {{hidden: boolean, signed?: Signed}} View
 * @typedef {{id: number, receivedAt: string, method: string, path: string, signature: string, freshness?: string,
 *   eventType?: string, paymentId?: string, status: number}} Arrival
 * @typedef {Arrival & {bytes: number}} SinkRow
 * @typedef {Arrival & WireRequest & View & {remoteAddr: string, proto: string, trailers?: Fields, truncated?: boolean,
 *   forwarded?: Exchange}} SinkRequest
 *
 * @typedef {{provider: string, event?: string, paymentId?: string, fault: string, fix?: string}} Explained
 * @typedef {Explained & {signature: string, freshness: string, cause: string, finding: string, timing: string,
 *   recipe: string, reading?: string, notes?: string[]}} ExplainedRequest
 * @typedef {{number: number, at?: string, estimated?: boolean, durationMs?: number, result: string, meaning: string,
 *   delivered: boolean, neutral?: boolean, event?: string, file?: string, line?: number}} TicketStep
 * @typedef {{provider?: string, paymentId?: string, problems: Array<{certain: boolean, title: string, finding: string}>,
 *   shown?: string, remarks?: string[], fault: string, fix?: string, timeline: TicketStep[]}} TicketCase
 * @typedef {{cases: TicketCase[], atStake?: Array<{text: string}>, summary?: string[], redeliver?: string[]}} Ticket
 * @typedef {{requests: ExplainedRequest[], ticket?: Ticket, notes?: string[], reply: string}} Explanation
 */

/**
 * A page is made once for each visit. Its refresh is called first, and then whenever the server has changed.
 * @typedef {{title: string, content: import('./dom.js').Child, refresh?: () => Promise<void>}} Page
 * @typedef {{server: import('./server.js').Server, id: string, query: URLSearchParams}} Visit
 */

export {};
