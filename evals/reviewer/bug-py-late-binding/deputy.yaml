description: Every validator checks the last field.
review: true
runs: 1
timeout_seconds: 1800
files:
  checks.py: |
    from functools import partial


    def has(field, record):
        return field in record


    def validators(fields):
        return [partial(has, field) for field in fields]
changes:
  checks.py: |
    from functools import partial


    def has(field, record):
        return field in record


    def validators(fields):
        return [lambda record: has(field, record) for field in fields]
graders:
  - { type: findings, only: true, expect: [{ file: checks.py, line: 9 }] }
