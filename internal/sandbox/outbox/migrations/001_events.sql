-- +goose Up
-- Times are microseconds of schedule time since 1970.
CREATE TABLE events (
    seq         INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    type        TEXT NOT NULL,
    variant     TEXT NOT NULL,
    outcome     TEXT NOT NULL,
    payment_id  TEXT NOT NULL,
    sent_id     TEXT NOT NULL,
    rail        TEXT NOT NULL,
    unsigned    INTEGER NOT NULL,
    fault       TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    -- When a pending event is due, or when any other one finished.
    at          INTEGER NOT NULL,
    status      TEXT NOT NULL DEFAULT 'pending',
    attempts    INTEGER NOT NULL DEFAULT 0,
    -- A redelivery starts a new round, and tries counts the attempts within it.
    round       INTEGER NOT NULL DEFAULT 0,
    tries       INTEGER NOT NULL DEFAULT 0,
    last_status INTEGER NOT NULL DEFAULT 0,
    last_error  TEXT NOT NULL DEFAULT '',
    body        BLOB NOT NULL
);
CREATE INDEX events_due ON events (rail, at) WHERE status = 'pending';
CREATE INDEX events_by_group ON events (status, type);
CREATE INDEX events_by_payment ON events (payment_id);

CREATE TABLE attempts (
    event    INTEGER NOT NULL,
    number   INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    ok       INTEGER NOT NULL,
    copy     INTEGER NOT NULL,
    lost     INTEGER NOT NULL,
    exchange BLOB NOT NULL
);
CREATE INDEX attempts_by_event ON attempts (event);

CREATE TABLE counts (
    status TEXT NOT NULL,
    type   TEXT NOT NULL,
    events INTEGER NOT NULL,
    PRIMARY KEY (status, type)
) WITHOUT ROWID;

-- JSON values by name: the clock, the account, payments, and the replies to repeat.
CREATE TABLE documents (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    json BLOB NOT NULL,
    PRIMARY KEY (kind, name)
);
