-- This runs on both SQLite and PostgreSQL. Times are Unix microseconds. A "record"
-- column holds the whole record as JSON, and the columns beside it repeat what
-- queries need.

-- +goose Up
-- Two processes can both find a migration pending. This undoes the second's work.
CREATE UNIQUE INDEX tickwire_schema_once ON tickwire_schema (version_id);

CREATE TABLE tickwire_players (
    id      TEXT PRIMARY KEY,
    seen    BIGINT, -- null during a match, when silence is no fault
    record  TEXT NOT NULL
);
CREATE INDEX tickwire_players_by_seen ON tickwire_players (seen) WHERE seen IS NOT NULL;

CREATE TABLE tickwire_tickets (
    id      TEXT PRIMARY KEY,
    mode    TEXT NOT NULL,
    record  TEXT NOT NULL
);
CREATE INDEX tickwire_tickets_by_mode ON tickwire_tickets (mode);

CREATE TABLE tickwire_lobbies (
    id      TEXT PRIMARY KEY,
    listed  TEXT, -- the mode, or null while strangers cannot join
    record  TEXT NOT NULL
);
CREATE INDEX tickwire_lobbies_listed ON tickwire_lobbies (listed, id) WHERE listed IS NOT NULL;

CREATE TABLE tickwire_matches (
    id        TEXT PRIMARY KEY,
    mode      TEXT NOT NULL,
    state     TEXT NOT NULL,
    deadline  BIGINT, -- this and the next two are null once the match has ended
    server    TEXT,
    short     TEXT,   -- the mode, while replacements are wanted
    record    TEXT NOT NULL
);
CREATE INDEX tickwire_matches_by_deadline ON tickwire_matches (deadline) WHERE deadline IS NOT NULL;
CREATE INDEX tickwire_matches_by_server ON tickwire_matches (server) WHERE server IS NOT NULL;
CREATE INDEX tickwire_matches_short ON tickwire_matches (short) WHERE short IS NOT NULL;

CREATE TABLE tickwire_history (
    player    TEXT NOT NULL,
    match_id  TEXT NOT NULL,
    PRIMARY KEY (player, match_id)
);

CREATE TABLE tickwire_ratings (
    mode        TEXT NOT NULL,
    player      TEXT NOT NULL,
    name        TEXT NOT NULL,
    rating      DOUBLE PRECISION NOT NULL,
    deviation   DOUBLE PRECISION NOT NULL,
    volatility  DOUBLE PRECISION NOT NULL,
    games       BIGINT NOT NULL,
    played      BIGINT,
    PRIMARY KEY (mode, player)
);
CREATE INDEX tickwire_ratings_by_rank ON tickwire_ratings (mode, rating DESC, player);

CREATE TABLE tickwire_servers (
    id      TEXT PRIMARY KEY,
    record  TEXT NOT NULL
);

CREATE TABLE tickwire_settings (
    id      TEXT PRIMARY KEY,
    record  TEXT NOT NULL
);
