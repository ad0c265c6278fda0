-- +goose Up
CREATE TABLE deliveries (
    forge TEXT NOT NULL,
    id TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    PRIMARY KEY (forge, id)
);
CREATE INDEX deliveries_by_age ON deliveries (received_at);

-- The deliveries that are not finished. queue/backlog.go explains the states.
CREATE TABLE backlog (
    pull TEXT NOT NULL,
    lane TEXT NOT NULL,
    place BIGINT NOT NULL,
    repo TEXT NOT NULL,
    forge TEXT NOT NULL,
    id TEXT NOT NULL,
    state TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    ticket BIGINT,
    lease_until BIGINT,
    pushes BIGINT NOT NULL DEFAULT 0,
    attempts BIGINT NOT NULL DEFAULT 0,
    setbacks BIGINT NOT NULL DEFAULT 0,
    -- Why the last attempt failed. It is set once only GiveUp is left to do.
    cause TEXT,
    record TEXT NOT NULL,
    PRIMARY KEY (pull, lane, place)
);
CREATE UNIQUE INDEX backlog_one_at_a_time ON backlog (pull) WHERE state <> 'behind';
CREATE UNIQUE INDEX backlog_by_ticket ON backlog (ticket) WHERE ticket IS NOT NULL;
CREATE INDEX backlog_by_repo ON backlog (repo, lane, state, received_at);

CREATE TABLE failures (
    forge TEXT NOT NULL,
    id TEXT NOT NULL,
    failed_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    reason TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (forge, id)
);
CREATE INDEX failures_by_age ON failures (failed_at);
