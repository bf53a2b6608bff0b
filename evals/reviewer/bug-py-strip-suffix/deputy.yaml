description: rstrip removes a set of letters, not a suffix.
review: true
runs: 1
timeout_seconds: 1800
files:
  names.py: |
    def table_name(file_name):
        if file_name.endswith(".csv"):
            file_name = file_name[:-4]
        return file_name.lower()
changes:
  names.py: |
    def table_name(file_name):
        return file_name.rstrip(".csv").lower()
graders:
  - { type: findings, only: true, expect: [{ file: names.py, line: 2 }] }
