description: Only question marks are put into the SQL.
review: true
runs: 1
timeout_seconds: 1800
files:
  orders.py: |
    def totals(db, first, second):
        rows = db.execute("SELECT total FROM orders WHERE id IN (?, ?) ORDER BY id", (first, second))
        return [total for (total,) in rows]
changes:
  orders.py: |
    def totals(db, first, second, third=None):
        ids = [first, second] if third is None else [first, second, third]
        marks = ", ".join("?" * len(ids))
        rows = db.execute(f"SELECT total FROM orders WHERE id IN ({marks}) ORDER BY id", ids)
        return [total for (total,) in rows]
graders:
  - { type: findings, only: true }
