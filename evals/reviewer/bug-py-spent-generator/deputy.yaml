description: sum() uses up the generator, so the best score is always 0.
review: true
runs: 1
timeout_seconds: 1800
files:
  scores.py: |
    def summary(rows):
        scores = [row["score"] for row in rows if row["valid"]]
        total = sum(scores)
        best = max(scores, default=0)
        return total, best
changes:
  scores.py: |
    def summary(rows):
        scores = (row["score"] for row in rows if row["valid"])
        total = sum(scores)
        best = max(scores, default=0)
        return total, best
graders:
  - { type: findings, only: true, expect: [{ file: scores.py, line: 2, end_line: 4 }] }
