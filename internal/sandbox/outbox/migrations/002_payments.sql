-- +goose Up
CREATE TABLE payments (
    seq       INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    -- Null where the order's reference is the payment's id.
    reference TEXT,
    -- JSON. It is null for a payment of version 1, whose books are recounted from its events until its next fact.
    ledger    BLOB
);
CREATE INDEX payments_by_reference ON payments (reference) WHERE reference IS NOT NULL;

-- The ids of a payment's objects that do not follow from its own.
CREATE TABLE given_ids (
    id         TEXT PRIMARY KEY,
    payment_id TEXT NOT NULL
) WITHOUT ROWID;

INSERT INTO payments (id) SELECT payment_id FROM events GROUP BY payment_id ORDER BY min(seq);
INSERT OR IGNORE INTO payments (id) SELECT name FROM documents WHERE kind = 'payment';
