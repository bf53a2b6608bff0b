description: The name is run as SQL.
review: true
runs: 1
timeout_seconds: 1800
files:
  users.py: |
    def find_user(db, name):
        """`name` comes from the login form."""
        cursor = db.execute("SELECT id FROM users WHERE name = ?", (name,))
        return cursor.fetchone()
changes:
  users.py: |
    def find_user(db, name):
        """`name` comes from the login form."""
        cursor = db.execute(f"SELECT id FROM users WHERE name = '{name}'")
        return cursor.fetchone()
graders:
  - { type: findings, only: true, expect: [{ file: users.py, line: 3 }] }
