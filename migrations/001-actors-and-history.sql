-- Facts about the file itself: its cluster, its holder's id, and the Leases that it last held.
CREATE TABLE facts (
  name  TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- One row an actor. The row of a retired actor stays for as long as its history does.
CREATE TABLE actors (
  id        INTEGER PRIMARY KEY,
  machine   TEXT NOT NULL,
  key       TEXT NOT NULL, -- the object's uid, or the key that the controller made
  api_group TEXT NOT NULL,
  kind      TEXT NOT NULL,
  namespace TEXT NOT NULL,
  name      TEXT NOT NULL,
  uid       TEXT NOT NULL,
  state     TEXT NOT NULL,
  since     INTEGER NOT NULL, -- times are milliseconds since 1970
  reason    TEXT NOT NULL,
  blocker   TEXT,             -- JSON: the object that it waits for
  memory    TEXT,             -- JSON: the controller's own
  ledger    TEXT,             -- JSON: failed effects with their retry times, and the Events that hold
  paused    INTEGER NOT NULL,
  retired   INTEGER,
  UNIQUE (machine, key)
) STRICT;
CREATE INDEX actors_by_name ON actors (name);
CREATE INDEX actors_retired ON actors (retired) WHERE retired IS NOT NULL;

-- One row a step: a transition, the end of an effect, or both.
CREATE TABLE history (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  actor      INTEGER NOT NULL,
  at         INTEGER NOT NULL,
  from_state TEXT NOT NULL,
  to_state   TEXT NOT NULL,
  reason     TEXT NOT NULL,
  triggers   TEXT NOT NULL, -- JSON: what woke the actor
  effects    TEXT NOT NULL  -- JSON: what it sent, and the server's answers
) STRICT;
CREATE INDEX history_by_actor ON history (actor);
