description: Floor division of the negative rounds up.
review: true
runs: 1
timeout_seconds: 1800
files:
  batches.py: |
    def batch_count(items, size):
        """`size` is 1 or more."""
        return (len(items) + size - 1) // size
changes:
  batches.py: |
    def batch_count(items, size):
        """`size` is 1 or more."""
        return -(-len(items) // size)
graders:
  - { type: findings, only: true }
