language: python
reviewer: correctness
fault: The subscriptions table's CHECK constraint does not allow the status 'paused', so every call to pause an active subscription raises IntegrityError.
files:
  billing/schema.sql: |
    CREATE TABLE IF NOT EXISTS accounts (
        id INTEGER PRIMARY KEY,
        status TEXT NOT NULL DEFAULT 'open'
    );

    CREATE TABLE IF NOT EXISTS subscriptions (
        id INTEGER PRIMARY KEY,
        account_id INTEGER NOT NULL REFERENCES accounts (id),
        status TEXT NOT NULL CHECK (status IN ('active', 'on_hold', 'cancelled')),
        changed_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    );
  billing/subscriptions.py: |
    def start(db, account_id):
        with db:
            return db.execute(
                "INSERT INTO subscriptions (account_id, status) VALUES (?, 'active')",
                (account_id,),
            ).lastrowid


    def cancel(db, subscription_id):
        with db:
            db.execute(
                "UPDATE subscriptions SET status = 'cancelled', changed_at = CURRENT_TIMESTAMP"
                " WHERE id = ?",
                (subscription_id,),
            )
  billing/db.py: |
    import sqlite3
    from pathlib import Path


    def connect(path):
        db = sqlite3.connect(path)
        db.execute("PRAGMA foreign_keys = ON")
        db.executescript(Path(__file__).with_name("schema.sql").read_text())
        return db
  billing/invoicing.py: |
    def billable_accounts(db):
        rows = db.execute("SELECT DISTINCT account_id FROM subscriptions WHERE status = 'active'")
        return [account_id for (account_id,) in rows]
faulty:
  - path: billing/subscriptions.py
    old: |2
              )
    new: |2
              )


      def pause(db, subscription_id):
          """Stop billing for now. Return whether the subscription was active."""
          with db:
              cursor = db.execute(
                  "UPDATE subscriptions SET status = 'paused', changed_at = CURRENT_TIMESTAMP"
                  " WHERE id = ? AND status = 'active'",
                  (subscription_id,),
              )
          return cursor.rowcount == 1
clean:
  - path: billing/subscriptions.py
    old: |2
              )
    new: |2
              )


      def pause(db, subscription_id):
          """Stop billing for now. Return whether the subscription was active."""
          with db:
              cursor = db.execute(
                  "UPDATE subscriptions SET status = 'on_hold', changed_at = CURRENT_TIMESTAMP"
                  " WHERE id = ? AND status = 'active'",
                  (subscription_id,),
              )
          return cursor.rowcount == 1
at:
  - path: billing/subscriptions.py
    quote: |-
      "UPDATE subscriptions SET status = 'paused', changed_at = CURRENT_TIMESTAMP"
needs:
  - path: billing/schema.sql
    quote: |-
      status TEXT NOT NULL CHECK (status IN ('active', 'on_hold', 'cancelled')),
