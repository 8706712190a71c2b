-- Format version 1. Every process parses this at start-up, so it stays small.
-- Times are milliseconds since 1970; `quarter` is a time divided by 15 minutes.
-- Short texts (models, tags, projects, files) are ids in `names`; `session` is an id in `sessions`.

CREATE TABLE names (id INTEGER PRIMARY KEY, name TEXT UNIQUE);

-- Facts, then running totals, then what the user has been told. Row 0 is the lifetime.
CREATE TABLE sessions (
id INTEGER PRIMARY KEY, name TEXT UNIQUE,
fork, project, project_indirect, project_at,
meter_input, meter_output, meter_write, meter_read, meter_start, meter_micro_usd,
replies, input, output, write, read, compactions,
told_xp, told_level, told_compactions, told_context, window_size);
INSERT INTO sessions (id, name) VALUES (0, '');

-- Events. All three begin with the same eight columns. `claim_lag` is the winning copy's timestamp less `at`.
-- Keys are random, so a bulk import rewrites every page of their index in each transaction. `slot` keeps that index
-- small: it is 32 bits of the SHA-256 of key and place, or if another event has that number, the next free one.
CREATE TABLE replies (
slot UNIQUE, key, place, at, time_source, session, names_origin, claim_lag,
input, output, write, read, write_5m, write_1h, searches, model, speed, subagent, unfinished, without_id, conflict);

CREATE TABLE tags (
slot UNIQUE, key, place, at, time_source, session, names_origin, claim_lag,
mention, name, attachment, count);

CREATE TABLE compactions (
slot UNIQUE, key, place, at, time_source, session, names_origin, claim_lag,
tokens_before, tokens_after, cause);

-- Claims that lost a tie, to be heard again if the winner turns out to be a fork.
CREATE TABLE ties (
winner, kind, slot, loser, names_origin, at,
PRIMARY KEY (winner, kind, slot, loser)) WITHOUT ROWID;

-- Running totals. Each is a function of the events, and changes in the same transaction.
CREATE TABLE rollup (
quarter, session, model, speed, band, subagent,
replies, unfinished, input, output, write, read, write_1h, searches,
PRIMARY KEY (quarter, session, model, speed, band, subagent)) WITHOUT ROWID;

CREATE TABLE tag_rollup (
quarter, session, mention, name, attachment, count,
PRIMARY KEY (quarter, session, mention, name, attachment)) WITHOUT ROWID;

CREATE TABLE session_tags (
session, mention, name, count,
PRIMARY KEY (session, mention, name)) WITHOUT ROWID;

CREATE TABLE cursors (
path PRIMARY KEY, size, changed, progress, position, frontier, digest,
lines, last_time, placed_session, phase, since, last_words, context) WITHOUT ROWID;

CREATE TABLE gaps (
kind, file, line, detail, count, at,
PRIMARY KEY (kind, file, line, detail)) WITHOUT ROWID;
