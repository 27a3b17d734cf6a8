-- Format 1. Times are Unix milliseconds. Whatever a tenant wrote is bytea, since text cannot hold NUL.

CREATE TABLE format (
    version bigint NOT NULL,
    -- The highest version of a key in the export that filled this store.
    imported_version bigint NOT NULL DEFAULT 0
);

-- Whoever changes a namespace's keys locks its row here first.
CREATE TABLE key_usage (
    namespace text COLLATE "C" PRIMARY KEY,
    bytes bigint NOT NULL DEFAULT 0,
    last_version bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 20);

CREATE TABLE keyspaces (
    namespace text COLLATE "C",
    keyspace text COLLATE "C",
    keys bigint NOT NULL,
    PRIMARY KEY (namespace, keyspace)
) WITH (fillfactor = 20);

CREATE TABLE entries (
    namespace text COLLATE "C",
    keyspace text COLLATE "C",
    key bytea,
    version bigint NOT NULL,
    expires bigint,
    bytes bigint NOT NULL,
    metadata bytea,
    value bytea NOT NULL,
    PRIMARY KEY (namespace, keyspace, key)
) WITH (fillfactor = 80);
CREATE INDEX entries_by_expiry ON entries (namespace, expires) WHERE expires IS NOT NULL;

-- Whoever changes a namespace's messages, other than by leasing them, locks its row here first.
CREATE TABLE queue_usage (
    namespace text COLLATE "C" PRIMARY KEY,
    bytes bigint NOT NULL DEFAULT 0,
    outcomes bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 20);

-- Every attempt leaves dead rows at the head of a queue, so this is vacuumed sooner than by default.
CREATE TABLE invocations (
    namespace text COLLATE "C",
    id bytea,
    queue text COLLATE "C" NOT NULL,
    -- 'waiting' while it is queued or running, and then 'dead', or 'outcome' if only its status is kept.
    phase text COLLATE "C" NOT NULL,
    at bigint NOT NULL,
    dedup_key bytea,
    status bytea NOT NULL,
    bytes bigint NOT NULL,
    message bytea,
    PRIMARY KEY (namespace, id)
) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.02);
CREATE INDEX waiting_by_time ON invocations (namespace, queue, at, id) WHERE phase = 'waiting';
CREATE INDEX outcomes_by_time ON invocations (namespace, at, id) WHERE phase = 'outcome';
CREATE INDEX dead_by_time ON invocations (namespace, at) WHERE phase = 'dead';
CREATE INDEX dead_by_id ON invocations (namespace, id) WHERE phase = 'dead';
CREATE INDEX dead_by_queue ON invocations (namespace, queue, id) WHERE phase = 'dead';
CREATE UNIQUE INDEX waiting_by_dedup_key ON invocations (namespace, dedup_key, queue) WHERE dedup_key IS NOT NULL;

CREATE TABLE history (
    namespace text COLLATE "C",
    topic text COLLATE "C",
    id bytea,
    published bigint NOT NULL,
    bytes bigint NOT NULL,
    message bytea NOT NULL,
    PRIMARY KEY (namespace, topic, id)
);
-- The condition keeps the planner from choosing this index to find one message.
CREATE INDEX history_by_time ON history (namespace, published) WHERE published > 0;

CREATE TABLE subscriptions (
    namespace text COLLATE "C",
    mqtrigger text COLLATE "C",
    topic text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, mqtrigger)
);
