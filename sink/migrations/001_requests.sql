-- +goose Up
-- request is the JSON that the control API shows, without the body.
CREATE TABLE requests (
    id      INTEGER PRIMARY KEY,
    request BLOB NOT NULL,
    body    BLOB NOT NULL
);

-- One row: the last id that was given out before the sink was last cleared.
CREATE TABLE cleared (id INTEGER NOT NULL);
INSERT INTO cleared VALUES (0);
