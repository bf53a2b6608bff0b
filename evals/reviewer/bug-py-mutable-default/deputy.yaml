description: Calls share one list.
review: true
runs: 1
timeout_seconds: 1800
files:
  tags.py: |
    def with_tag(tag, tags=None):
        if tags is None:
            tags = []
        tags.append(tag)
        return tags
changes:
  tags.py: |
    def with_tag(tag, tags=[]):
        tags.append(tag)
        return tags
graders:
  - { type: findings, only: true, expect: [{ file: tags.py, line: 1, end_line: 2 }] }
