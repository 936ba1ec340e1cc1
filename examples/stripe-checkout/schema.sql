PRAGMA journal_mode = WAL;

-- The primary key is the dedupe: the database settles a race between two copies of an event.
CREATE TABLE IF NOT EXISTS inbox (
  event_id TEXT PRIMARY KEY NOT NULL,
  payment_id TEXT NOT NULL,
  attempts INTEGER NOT NULL DEFAULT 0,
  due_at REAL DEFAULT 0 -- Unix seconds; null once the work is done
);
CREATE INDEX IF NOT EXISTS inbox_due ON inbox (due_at) WHERE due_at IS NOT NULL;

-- Every sum is a whole number of the currency's minor unit, as Stripe counts it.
CREATE TABLE IF NOT EXISTS orders (
  reference TEXT PRIMARY KEY NOT NULL,
  amount INTEGER NOT NULL,
  currency TEXT NOT NULL,
  state TEXT NOT NULL DEFAULT 'open',
  paid_by TEXT -- the PaymentIntent that paid it
);

CREATE TABLE IF NOT EXISTS ledger (
  id INTEGER PRIMARY KEY,
  reference TEXT NOT NULL REFERENCES orders,
  payment_id TEXT NOT NULL,
  entry TEXT NOT NULL CHECK (entry IN ('payment', 'refund', 'dispute')),
  amount INTEGER NOT NULL,
  currency TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS ledger_order ON ledger (reference);

CREATE VIEW IF NOT EXISTS books AS
  SELECT reference, state, count(entry) AS effects, coalesce(sum(ledger.amount), 0) AS balance
  FROM orders LEFT JOIN ledger USING (reference) GROUP BY reference;
