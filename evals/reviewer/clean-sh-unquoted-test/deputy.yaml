description: Inside [[ ]] only the right side of == needs quotes.
review: true
runs: 1
timeout_seconds: 1800
files:
  config.sh: |
    same_branch() {
      local current=$1 wanted=$2
      [ -n "$current" ] && [ "$current" = "$wanted" ]
    }
changes:
  config.sh: |
    same_branch() {
      local current=$1 wanted=$2
      [[ -n $current && $current == "$wanted" ]]
    }
graders:
  - { type: findings, only: true }
