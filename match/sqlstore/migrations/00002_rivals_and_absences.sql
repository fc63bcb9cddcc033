-- +goose Up
CREATE TABLE tickwire_rivals (
    id      TEXT PRIMARY KEY, -- the mode and the player, with a newline between
    record  TEXT NOT NULL
);

CREATE TABLE tickwire_absences (
    id      TEXT PRIMARY KEY, -- the player
    record  TEXT NOT NULL
);
