description: local hides the failure of cat.
review: true
runs: 1
timeout_seconds: 1800
files:
  release.sh: |
    read_version() {
      local version
      version=$(cat -- "$1") || return 1
      echo "v$version"
    }
changes:
  release.sh: |
    read_version() {
      local version=$(cat -- "$1") || return 1
      echo "v$version"
    }
graders:
  - { type: findings, only: true, expect: [{ file: release.sh, line: 2 }] }
