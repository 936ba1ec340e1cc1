-- The primary key is the dedupe. A reversal may share its settlement's txId, so the status is part of it.
CREATE TABLE IF NOT EXISTS inbox (
  tx_id    text NOT NULL,
  status   text NOT NULL,
  body     text NOT NULL,
  attempts integer NOT NULL DEFAULT 0,
  due_at   timestamptz DEFAULT now(), -- null once the work is done
  PRIMARY KEY (tx_id, status)
);
CREATE INDEX IF NOT EXISTS inbox_due ON inbox (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE IF NOT EXISTS payments (
  id    text PRIMARY KEY,
  state text NOT NULL
);

CREATE TABLE IF NOT EXISTS ledger (
  payment_id text NOT NULL REFERENCES payments,
  entry      text NOT NULL,
  amount     numeric NOT NULL,
  PRIMARY KEY (payment_id, entry)
);
