description: Loose equality with null matches exactly null and undefined.
review: true
runs: 1
timeout_seconds: 1800
files:
  labels.js: |
    export function label(value) {
      if (value === null || value === undefined) return 'none';
      return String(value);
    }
changes:
  labels.js: |
    export function label(value) {
      if (value == null) return 'none';
      return String(value);
    }
graders:
  - { type: findings, only: true }
