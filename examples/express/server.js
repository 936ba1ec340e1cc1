// A Rivopay receiver on Express and PostgreSQL: verify, store, answer, then work in the background.
'use strict';

const crypto = require('node:crypto');
const fs = require('node:fs');
const express = require('express');
const { Pool } = require('pg');

const { PORT = '3000', WEBHOOK_SECRET = '', DATABASE_URL, ENABLE_PROBE } = process.env;
if (!WEBHOOK_SECRET || !DATABASE_URL) {
  console.error('Set WEBHOOK_SECRET and DATABASE_URL.');
  process.exit(1);
}

const TOLERANCE_MS = 5 * 60 * 1000;
// An order only ever moves to the right, so a late event cannot undo a later one.
const STATES = ['PENDING', 'EXPIRED', 'FAILED', 'REVIEW', 'COMPLETED', 'REVERSED'];
const KNOWN_EVENT = /^pay(in|out)\.(completed|failed|reversed|expired)$/;

const db = new Pool({ connectionString: DATABASE_URL, connectionTimeoutMillis: 3000, query_timeout: 3000 });
db.on('error', (error) => console.error('idle connection lost:', error.message));

/**
 * @param {Buffer} body the bytes as they came: JSON that was parsed and written again signs differently
 * @param {string} timestamp
 * @param {string} signature
 * @returns {boolean}
 */
function isAuthentic(body, timestamp = '', signature = '') {
  // The key looks like hex, but is used as text.
  const digest = crypto.createHmac('sha256', WEBHOOK_SECRET).update(`${timestamp}\n`).update(body).digest('hex');
  const expected = Buffer.from(`sha256=${digest}`);
  const given = Buffer.from(signature);
  // timingSafeEqual throws on unequal lengths. An unreadable timestamp is NaN, which fails `<=`.
  return given.length === expected.length && crypto.timingSafeEqual(given, expected) &&
    Math.abs(Date.now() - Date.parse(timestamp)) <= TOLERANCE_MS;
}

const app = express();

// Keep this route above any app.use(express.json()).
app.post('/webhook', express.raw({ type: () => true }), async (req, res) => {
  if (!Buffer.isBuffer(req.body) || !isAuthentic(req.body, req.get('X-Webhook-Timestamp'), req.get('X-Webhook-Signature'))) {
    return res.sendStatus(401);
  }
  try {
    const body = req.body.toString();
    const event = JSON.parse(body); // the type comes from here, as X-Webhook-Event is not signed
    if (KNOWN_EVENT.test(event.eventType)) {
      await db.query('INSERT INTO inbox (tx_id, status, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING',
        [event.txId, event.status, body]);
    }
  } catch (error) {
    console.error('not stored:', error.message);
    return res.sendStatus(503); // a 200 would lose the event for good
  }
  res.sendStatus(200);
  work();
});

if (ENABLE_PROBE) {
  // This stands for the code in your app that asks the provider for a payment and stores its order.
  app.post('/orders', express.json(), (req, res, next) => {
    // An event that came before its order need not wait for its next retry.
    db.query(`WITH early AS (UPDATE inbox SET due_at = now() WHERE tx_id = $1 AND due_at IS NOT NULL)
              INSERT INTO orders (payment_id, amount) VALUES ($1, $2)`, [req.body.id, req.body.amount])
      .then(() => res.sendStatus(204), next);
  });
  app.get('/probe/:id', (req, res, next) => {
    db.query('SELECT state, effects, balance FROM books WHERE payment_id = $1', [req.params.id])
      .then(({ rows: [order] }) => (order ? res.json(order) : res.sendStatus(404)), next);
  });
}

/**
 * Your business logic goes here. It commits together with the mark that the event is done.
 * @param {import('pg').PoolClient} tx
 * @param {{txId: string, type: string, status: string, amount: number}} event
 * @returns {Promise<void>}
 */
async function book(tx, event) {
  const { rows: [order] } = await tx.query('SELECT state, amount = $2 AS matches FROM orders WHERE payment_id = $1 FOR UPDATE',
    [event.txId, event.amount]);
  if (!order) throw new Error('its order may not be stored yet');
  const state = event.status === 'COMPLETED' && !order.matches ? 'REVIEW' : event.status;
  if (STATES.indexOf(state) > STATES.indexOf(order.state)) {
    await tx.query('UPDATE orders SET state = $2 WHERE payment_id = $1', [event.txId, state]);
  }
  if (event.status === 'COMPLETED' || event.status === 'REVERSED') {
    const moneyIn = (event.type === 'PAYIN') === (event.status === 'COMPLETED');
    await tx.query('INSERT INTO ledger VALUES ($1, $2, $3)', [event.txId, event.status, moneyIn ? event.amount : -event.amount]);
  }
}

/** @returns {Promise<boolean>} whether an event was due */
async function workOne() {
  // Taking an event also sets its retry, so one that fails, or dies with the process, comes back.
  const { rows: [job] } = await db.query(
    `UPDATE inbox SET attempts = attempts + 1, due_at = now() + interval '1 second' * 2 ^ least(attempts, 8)
     WHERE (tx_id, status) = (SELECT tx_id, status FROM inbox WHERE due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
     RETURNING tx_id, status, body`);
  if (!job) return false;
  const tx = await db.connect();
  try {
    await tx.query('BEGIN');
    const open = await tx.query('UPDATE inbox SET due_at = NULL WHERE tx_id = $1 AND status = $2 AND due_at IS NOT NULL', [job.tx_id, job.status]);
    if (open.rowCount) await book(tx, JSON.parse(job.body));
    await tx.query('COMMIT');
    tx.release();
  } catch (error) {
    console.error(`${job.tx_id} will be retried:`, error.message);
    tx.release(error); // closes the connection, which rolls back
  }
  return true;
}

let working = false;
let wanted = false;

/** @returns {Promise<void>} */
async function work() {
  wanted = true;
  if (working) return;
  working = true;
  try {
    while (wanted) {
      wanted = false;
      while (await workOne());
    }
  } catch (error) {
    console.error('worker:', error.message);
  }
  working = false;
}

db.query(fs.readFileSync(`${__dirname}/schema.sql`, 'utf8')).then(() => {
  setInterval(work, 250); // for retries, and for what a restart left behind
  app.listen(Number(PORT), '127.0.0.1', () => console.log(`http://127.0.0.1:${PORT}/webhook`));
});
