PRAGMA journal_mode = WAL;

-- The primary key is the dedupe: the database settles a race between two copies of an event.
CREATE TABLE IF NOT EXISTS inbox (
  event_id TEXT PRIMARY KEY NOT NULL,
  payment_id TEXT NOT NULL,
  body BLOB NOT NULL,
  attempts INTEGER NOT NULL DEFAULT 0,
  due_at REAL DEFAULT 0 -- Unix seconds; null once the work is done
);
CREATE INDEX IF NOT EXISTS inbox_due ON inbox (due_at) WHERE due_at IS NOT NULL;

-- Every sum is a whole number of céntimos.
CREATE TABLE IF NOT EXISTS orders (
  payment_id TEXT PRIMARY KEY NOT NULL,
  amount INTEGER NOT NULL,
  state TEXT NOT NULL DEFAULT 'pending'
);

-- Two different events can lead to the same polled state, so each entry is unique too.
CREATE TABLE IF NOT EXISTS ledger (
  payment_id TEXT NOT NULL REFERENCES orders,
  entry TEXT NOT NULL,
  amount INTEGER NOT NULL,
  PRIMARY KEY (payment_id, entry)
);

CREATE VIEW IF NOT EXISTS books AS
  SELECT payment_id, state, count(entry) AS effects, coalesce(sum(ledger.amount), 0) AS balance
  FROM orders LEFT JOIN ledger USING (payment_id) GROUP BY payment_id;

-- An event that came before its order need not wait for its next retry.
CREATE TRIGGER IF NOT EXISTS order_made AFTER INSERT ON orders BEGIN
  UPDATE inbox SET due_at = 0 WHERE payment_id = new.payment_id AND due_at IS NOT NULL;
END;
