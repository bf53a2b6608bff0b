description: A name with a space is split, and silently skipped.
review: true
runs: 1
timeout_seconds: 1800
files:
  backup.sh: |
    back_up() {
      local file
      for file in "$1"/*.txt; do
        [ -e "$file" ] || continue
        cp -- "$file" "$file.bak" || return
      done
    }
changes:
  backup.sh: |
    back_up() {
      local file
      for file in $(find "$1" -maxdepth 1 -name '*.txt'); do
        [ -e "$file" ] || continue
        cp -- "$file" "$file.bak" || return
      done
    }
graders:
  - { type: findings, only: true, expect: [{ file: backup.sh, line: 3, end_line: 5 }] }
