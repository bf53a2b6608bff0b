description: ".seconds drops whole days, so an old token is valid again."
review: true
runs: 1
timeout_seconds: 1800
files:
  tokens.py: |
    LIFETIME_SECONDS = 3600


    def is_expired(issued_at, now):
        age = now - issued_at
        return age.total_seconds() > LIFETIME_SECONDS
changes:
  tokens.py: |
    LIFETIME_SECONDS = 3600


    def is_expired(issued_at, now):
        age = now - issued_at
        return age.seconds > LIFETIME_SECONDS
graders:
  - { type: findings, only: true, expect: [{ file: tokens.py, line: 6 }] }
