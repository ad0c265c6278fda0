-- +goose Up
CREATE TABLE journals (
    forge TEXT NOT NULL,
    delivery TEXT NOT NULL,
    progress BYTEA NOT NULL,
    PRIMARY KEY (forge, delivery),
    FOREIGN KEY (forge, delivery) REFERENCES deliveries (forge, id) ON DELETE CASCADE
);
