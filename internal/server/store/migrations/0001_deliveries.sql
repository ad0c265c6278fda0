-- +goose Up
CREATE TABLE deliveries (
    forge TEXT NOT NULL,
    id TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    -- These three are null once the delivery is finished. job_id is River's.
    job_id BIGINT,
    repo TEXT,
    pull TEXT,
    -- A pull request's deliveries go in order of lane and place.
    lane TEXT,
    place BIGINT,
    push BOOLEAN NOT NULL DEFAULT false,
    -- Its job found another ahead, and may be woken.
    snoozed BOOLEAN NOT NULL DEFAULT false,
    -- Unlike River's count of attempts, this includes those that a drain stopped.
    starts BIGINT NOT NULL DEFAULT 0,
    -- While an attempt runs: its own mark, and where.
    turn TEXT,
    machine TEXT,
    turn_ended_at BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (forge, id)
);
CREATE INDEX deliveries_by_age ON deliveries (received_at);
CREATE UNIQUE INDEX deliveries_by_job ON deliveries (job_id) WHERE job_id IS NOT NULL;
CREATE INDEX deliveries_by_repo ON deliveries (repo, lane) WHERE repo IS NOT NULL;
CREATE INDEX deliveries_in_line ON deliveries (pull, lane, place) WHERE pull IS NOT NULL;
CREATE INDEX deliveries_of_pushes ON deliveries (pull, place) WHERE pull IS NOT NULL AND push;
CREATE UNIQUE INDEX deliveries_one_at_a_time ON deliveries (pull) WHERE turn IS NOT NULL;

-- id is that of the machine's River client.
CREATE TABLE machines (
    id TEXT PRIMARY KEY,
    lease_until BIGINT NOT NULL
);
