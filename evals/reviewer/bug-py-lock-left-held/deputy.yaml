description: The early return keeps the lock.
review: true
runs: 1
timeout_seconds: 1800
files:
  stock.py: |
    def reserve(lock, stock, item):
        with lock:
            if stock.get(item, 0) == 0:
                return False
            stock[item] -= 1
            return True
changes:
  stock.py: |
    def reserve(lock, stock, item):
        if not lock.acquire(timeout=5):
            raise TimeoutError("The stock is busy")
        if stock.get(item, 0) == 0:
            return False
        stock[item] -= 1
        lock.release()
        return True
graders:
  - { type: findings, only: true, expect: [{ file: stock.py, line: 2, end_line: 8 }] }
