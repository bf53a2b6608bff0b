description: A count of 0 gives everything.
review: true
runs: 1
timeout_seconds: 1800
files:
  history.py: |
    def last(entries, count):
        """The last `count` entries. `count` is 0 or more."""
        return entries[max(0, len(entries) - count):]
changes:
  history.py: |
    def last(entries, count):
        """The last `count` entries. `count` is 0 or more."""
        return entries[-count:]
graders:
  - { type: findings, only: true, expect: [{ file: history.py, line: 3 }] }
