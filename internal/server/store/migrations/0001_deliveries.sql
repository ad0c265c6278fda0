-- +goose Up
CREATE TABLE deliveries (
    forge TEXT NOT NULL,
    id TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    PRIMARY KEY (forge, id)
);
