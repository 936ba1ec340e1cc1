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

-- Every sum is in pesos, in an exact type. Money that goes out is negative in the ledger.
CREATE TABLE IF NOT EXISTS orders (
  payment_id text PRIMARY KEY,
  amount     numeric(18, 2) NOT NULL,
  state      text NOT NULL DEFAULT 'PENDING'
);

CREATE TABLE IF NOT EXISTS ledger (
  payment_id text NOT NULL REFERENCES orders,
  entry      text NOT NULL,
  amount     numeric(18, 2) NOT NULL,
  PRIMARY KEY (payment_id, entry)
);

-- A reversal that came under a txId of its own names no order, and is listed for a person to match.
CREATE OR REPLACE VIEW books AS
  SELECT payment_id, state, count(entry) AS effects, coalesce(sum(ledger.amount), 0) AS balance
  FROM orders LEFT JOIN ledger USING (payment_id) GROUP BY orders.payment_id
  UNION ALL
  SELECT tx_id, 'UNMATCHED', 0, 0 FROM inbox WHERE status = 'REVERSED' AND NOT EXISTS (SELECT FROM orders WHERE payment_id = tx_id);
