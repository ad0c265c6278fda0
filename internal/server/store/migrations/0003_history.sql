-- +goose Up
-- summary and detail are JSON. detail is last, so that a list need not read past it.
CREATE TABLE runs (
    id TEXT NOT NULL PRIMARY KEY,
    ended_at BIGINT NOT NULL,
    repo TEXT NOT NULL,
    version INTEGER NOT NULL,
    summary TEXT NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX runs_by_time ON runs (ended_at, id);
CREATE INDEX runs_by_repo ON runs (repo, ended_at, id);

-- The rows with an empty repo count all repositories together.
CREATE TABLE run_counts (
    repo TEXT NOT NULL,
    day BIGINT NOT NULL,
    kind TEXT NOT NULL,
    total BIGINT NOT NULL,
    PRIMARY KEY (repo, day, kind)
);
CREATE INDEX run_counts_by_day ON run_counts (day);

-- day is the one on which the standing was counted.
CREATE TABLE finding_fates (
    forge TEXT NOT NULL,
    repo TEXT NOT NULL,
    number BIGINT NOT NULL,
    id TEXT NOT NULL,
    standing TEXT NOT NULL,
    day BIGINT NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (forge, repo, number, id)
);
CREATE INDEX finding_fates_by_time ON finding_fates (seen_at);
