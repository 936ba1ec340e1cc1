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

CREATE TABLE IF NOT EXISTS payments (
  id TEXT PRIMARY KEY NOT NULL,
  state TEXT NOT NULL
);

-- Two different events can lead to the same polled state, so each entry is unique too.
CREATE TABLE IF NOT EXISTS ledger (
  payment_id TEXT NOT NULL REFERENCES payments,
  entry TEXT NOT NULL,
  amount TEXT NOT NULL,
  PRIMARY KEY (payment_id, entry)
);
