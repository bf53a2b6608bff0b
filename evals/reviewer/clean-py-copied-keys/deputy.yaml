description: The loop walks a copy, so deleting is safe.
review: true
runs: 1
timeout_seconds: 1800
files:
  cache.py: |
    def evict(cache, now):
        stale = [key for key, expires in cache.items() if expires <= now]
        for key in stale:
            del cache[key]
changes:
  cache.py: |
    def evict(cache, now):
        for key, expires in list(cache.items()):
            if expires <= now:
                del cache[key]
graders:
  - { type: findings, only: true }
