-- +goose Up
CREATE TABLE server_values (
    name TEXT NOT NULL PRIMARY KEY,
    value TEXT NOT NULL
);
