description: The loop runs in a subshell, so the count stays 0.
review: true
runs: 1
timeout_seconds: 1800
files:
  errors.sh: |
    count_errors() {
      local count=0 line
      while IFS= read -r line; do
        count=$((count + 1))
      done < <(grep ERROR -- "$1")
      echo "$count"
    }
changes:
  errors.sh: |
    count_errors() {
      local count=0 line
      grep ERROR -- "$1" | while IFS= read -r line; do
        count=$((count + 1))
      done
      echo "$count"
    }
graders:
  - { type: findings, only: true, expect: [{ file: errors.sh, line: 3, end_line: 6 }] }
