-- Names and keys are bytea, so that neither NUL nor the database's encoding
-- or collation matters. IDs and digests are 16 bytes, kept as uuid.

CREATE TABLE events (
    id     uuid PRIMARY KEY,
    record bytea NOT NULL
);

-- Payloads come compressed, and stay in their row while they fit a page.
CREATE TABLE payloads (
    id     uuid PRIMARY KEY,
    sealed bytea NOT NULL
) WITH (toast_tuple_target = 8160);
ALTER TABLE payloads ALTER sealed SET STORAGE EXTERNAL;

-- Dedupe records.
CREATE TABLE seen (
    identity uuid,
    source   bytea,
    event    uuid NOT NULL,
    record   bytea NOT NULL,
    PRIMARY KEY (identity, source)
);

-- Events that are gone, and whose dedupe record may be forgotten in time.
CREATE TABLE departed (
    event    uuid PRIMARY KEY,
    identity uuid NOT NULL,
    source   bytea NOT NULL
);

-- The events of each facet, for lists.
CREATE TABLE standings (
    facet uuid,
    event uuid,
    PRIMARY KEY (facet, event)
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_insert_scale_factor = 0.01);

-- A facet's count is the sum of its rows. A writer that finds them all locked
-- adds one more, so writers never wait for each other here.
CREATE SEQUENCE shards;
CREATE TABLE counts (
    facet  uuid,
    shard  bigint,
    record bytea NOT NULL,
    n      bigint NOT NULL,
    PRIMARY KEY (facet, shard)
) WITH (fillfactor = 50, vacuum_truncate = false);

-- Pending deliveries. Those that share a target and an order key form a line,
-- of which only the head can be claimed. Unordered ones are all heads.
CREATE TABLE queue (
    event  uuid,
    line   uuid,
    place  bigint GENERATED ALWAYS AS IDENTITY,
    due    bigint NOT NULL, -- Unix nanoseconds
    head   boolean NOT NULL,
    target bytea,
    source bytea NOT NULL,
    PRIMARY KEY (event, target)
) WITH (vacuum_truncate = false);
CREATE INDEX queue_heads ON queue (target, source, due, event) WHERE head;
CREATE INDEX queue_lines ON queue (line, place) WHERE line IS NOT NULL;

-- Attempts under way. A lease is apart from the queue because it goes on
-- blocking its line when its delivery is discarded or replayed.
CREATE TABLE leases (
    event  uuid,
    line   uuid,
    node   uuid NOT NULL,
    token  bigint GENERATED ALWAYS AS IDENTITY,
    until  timestamptz NOT NULL,
    target bytea,
    PRIMARY KEY (target, event)
) WITH (vacuum_truncate = false);

-- The one node that serves each busy target, and the sources that it knows.
CREATE TABLE owners (
    target  bytea PRIMARY KEY,
    node    uuid NOT NULL,
    sources bytea[] NOT NULL,
    since   timestamptz NOT NULL,
    until   timestamptz NOT NULL
) WITH (fillfactor = 50, vacuum_truncate = false);

CREATE TABLE notes (
    kind  bytea,
    key   bytea,
    value bytea NOT NULL,
    PRIMARY KEY (kind, key)
);

-- Rows to lock on behalf of lines and notes, which may have no row yet.
CREATE TABLE latches (id integer PRIMARY KEY);
INSERT INTO latches SELECT generate_series(0, 16383);
