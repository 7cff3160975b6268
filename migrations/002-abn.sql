-- What the A/B/n service has been told. Ids grow with time, so the oldest rows are the first to go.

-- One row for each user who was sent to a version, or who reported a metric for it.
CREATE TABLE abn_users (
  id          INTEGER PRIMARY KEY,
  application TEXT NOT NULL,    -- namespace/name of the routemap
  version     INTEGER NOT NULL,
  signature   TEXT NOT NULL,
  user        BLOB NOT NULL,    -- a hash of the name
  at          INTEGER NOT NULL,
  UNIQUE (application, version, signature, user)
) STRICT;

-- One row for each value reported.
CREATE TABLE abn_metrics (
  id          INTEGER PRIMARY KEY,
  application TEXT NOT NULL,
  version     INTEGER NOT NULL,
  signature   TEXT NOT NULL,
  name        TEXT NOT NULL,
  user        BLOB NOT NULL,
  value       REAL NOT NULL,
  at          INTEGER NOT NULL
) STRICT;
CREATE INDEX abn_metrics_by_version ON abn_metrics (application, version, signature);
