-- +goose Up
CREATE TABLE tickwire_room_claims (
    room    BYTEA PRIMARY KEY, -- its name, which may hold any byte
    server  TEXT NOT NULL,
    token   TEXT NOT NULL
);
CREATE INDEX tickwire_room_claims_by_server ON tickwire_room_claims (server);

CREATE TABLE tickwire_room_records (
    room    BYTEA NOT NULL,
    number  BIGINT NOT NULL,
    record  BYTEA NOT NULL,
    PRIMARY KEY (room, number)
);
