-- +goose Up
-- What each name has spent in each window, with open reservations at their worst case.
CREATE TABLE ledger_totals (
    period TEXT NOT NULL,
    start BIGINT NOT NULL,
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    nano_usd BIGINT NOT NULL,
    runs BIGINT NOT NULL,
    PRIMARY KEY (period, start, scope, name)
);

-- Runs that have made an attempt and not ended.
CREATE TABLE ledger_runs (
    id TEXT PRIMARY KEY,
    pull_request TEXT NOT NULL,
    author TEXT NOT NULL,
    repository TEXT NOT NULL,
    installation TEXT NOT NULL,
    expected_tokens BIGINT NOT NULL,
    expected_nano_usd BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    nano_usd BIGINT NOT NULL,
    alive_until BIGINT NOT NULL
);
CREATE INDEX ledger_runs_alive ON ledger_runs (alive_until);

-- Reservations that have not been settled.
CREATE TABLE ledger_holds (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    at BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    nano_usd BIGINT NOT NULL,
    alive_until BIGINT NOT NULL
);
CREATE INDEX ledger_holds_run ON ledger_holds (run);

CREATE TABLE ledger_pauses (
    turn BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    paused BOOLEAN NOT NULL
);
