description: The else belongs to the loop, and also covers an empty list.
review: true
runs: 1
timeout_seconds: 1800
files:
  ports.py: |
    def first_free(ports, taken):
        for port in ports:
            if port not in taken:
                return port
        raise LookupError("No free port")
changes:
  ports.py: |
    def first_free(ports, taken):
        for port in ports:
            if port not in taken:
                break
        else:
            raise LookupError("No free port")
        return port
graders:
  - { type: findings, only: true }
