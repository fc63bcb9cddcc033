CREATE TABLE tickwire_schema (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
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
INSERT INTO tickwire_schema VALUES (1, 0, 1, '2026-12-25 06:21:24');
INSERT INTO tickwire_schema VALUES (2, 1, 1, '2026-12-25 06:21:24');
INSERT INTO tickwire_players VALUES ('a', 1767225600000000, '{"id":"a","name":"a","seen":"2026-01-01T00:00:00Z","last":"019b76daa8008169dab9751c1d06"}');
INSERT INTO tickwire_players VALUES ('b', 1767225600000000, '{"id":"b","name":"b","seen":"2026-01-01T00:00:00Z","last":"019b76daa8008169dab9751c1d06"}');
INSERT INTO tickwire_players VALUES ('c', NULL, '{"id":"c","name":"c","seen":"2026-01-01T00:00:00Z","match":"019b76daa80008f013b72f7eea47"}');
INSERT INTO tickwire_players VALUES ('d', NULL, '{"id":"d","name":"d","seen":"2026-01-01T00:00:00Z","match":"019b76daa80008f013b72f7eea47"}');
INSERT INTO tickwire_players VALUES ('p', 1767225600000000, '{"id":"p","name":"p","seen":"2026-01-01T00:00:00Z","last":"019b76daa8003b3bad501c445e28"}');
INSERT INTO tickwire_players VALUES ('q', NULL, '{"id":"q","name":"q","seen":"2026-01-01T00:00:00Z","match":"019b76daa8003b3bad501c445e28"}');
INSERT INTO tickwire_players VALUES ('w1', 1767225600000000, '{"id":"w1","name":"w1","seen":"2026-01-01T00:00:00Z","ticket":"019b76daa800b927a4d33f83bdea"}');
INSERT INTO tickwire_players VALUES ('owner', 1767225600000000, '{"id":"owner","name":"owner","seen":"2026-01-01T00:00:00Z","lobby":"4XTCJJ03"}');
INSERT INTO tickwire_tickets VALUES ('019b76daa800b927a4d33f83bdea', 'duel', '{"id":"019b76daa800b927a4d33f83bdea","mode":"duel","pings":{"eu":20},"pool":"v1","players":[{"id":"w1","name":"w1","rating":1500,"change":0}],"since":"2026-01-01T00:00:00Z"}');
INSERT INTO tickwire_lobbies VALUES ('4XTCJJ03', 'duel', '{"code":"4XTCJJ03","name":"Zoë''s","mode":"duel","capacity":2,"tags":{"map":"caves"},"state":"open","owner":"owner","members":[{"id":"owner","name":"owner"}]}');
INSERT INTO tickwire_matches VALUES ('019b76daa8008169dab9751c1d06', 'duel', 'finished', NULL, NULL, NULL, '{"id":"019b76daa8008169dab9751c1d06","mode":"duel","state":"finished","rated":true,"teams":[[{"id":"a","name":"a","rating":1500,"change":16}],[{"id":"b","name":"b","rating":1500,"change":-16}]],"created":"2026-01-01T00:00:00Z","ended":"2026-01-01T00:00:00Z","result":{"scores":[1,0],"details":{"map":"dunes"}},"server":"s","deadline":"2026-01-01T02:00:00Z"}');
INSERT INTO tickwire_matches VALUES ('019b76daa80008f013b72f7eea47', 'duel', 'playing', 1767232800000000, 's', NULL, '{"id":"019b76daa80008f013b72f7eea47","mode":"duel","state":"playing","rated":true,"teams":[[{"id":"c","name":"c","rating":1500,"change":0}],[{"id":"d","name":"d","rating":1500,"change":0}]],"created":"2026-01-01T00:00:00Z","server":"s","deadline":"2026-01-01T02:00:00Z","acceptance":{"endpoints":[{"transport":"udp","address":"192.0.2.1:7777"}],"key":"0100000000000000000000000000000000000000000000000000000000000000"}}');
INSERT INTO tickwire_matches VALUES ('019b76daa8003b3bad501c445e28', 'peer', 'playing', 1767232800000000, '', NULL, '{"id":"019b76daa8003b3bad501c445e28","mode":"peer","state":"playing","peer":true,"rated":true,"teams":[[{"id":"p","name":"p","rating":1500,"change":0}],[{"id":"q","name":"q","rating":1500,"change":0}]],"created":"2026-01-01T00:00:00Z","deadline":"2026-01-01T02:00:00Z","code":"FZVTY-5R9R5-5ZB11-94ANR-S0K8A","reports":{"p":{"void":true}}}');
INSERT INTO tickwire_history VALUES ('a', '019b76daa8008169dab9751c1d06');
INSERT INTO tickwire_history VALUES ('b', '019b76daa8008169dab9751c1d06');
INSERT INTO tickwire_history VALUES ('c', '019b76daa80008f013b72f7eea47');
INSERT INTO tickwire_history VALUES ('d', '019b76daa80008f013b72f7eea47');
INSERT INTO tickwire_history VALUES ('p', '019b76daa8003b3bad501c445e28');
INSERT INTO tickwire_history VALUES ('q', '019b76daa8003b3bad501c445e28');
INSERT INTO tickwire_ratings VALUES ('duel', 'a', 'a', 1516.0, 0.0, 0.0, 1, 1767225600000000);
INSERT INTO tickwire_ratings VALUES ('duel', 'b', 'b', 1484.0, 0.0, 0.0, 1, 1767225600000000);
INSERT INTO tickwire_servers VALUES ('s', '{"id":"s","capacity":4,"seen":"2026-01-01T00:00:00Z","matches":1}');
INSERT INTO tickwire_settings VALUES ('guest_key', '{"secret":"fND1z5HnA0Y25fuXIII3VAjKuasLsKXo55jVYOXHkts="}');
