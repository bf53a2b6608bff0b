description: A full last page is followed by an empty one.
review: true
runs: 1
timeout_seconds: 1800
files:
  paging.js: |
    export function pageCount(total, size) {
      return Math.ceil(total / size);
    }

    export function page(items, number, size) {
      return items.slice((number - 1) * size, number * size);
    }
changes:
  paging.js: |
    export function pageCount(total, size) {
      return Math.floor(total / size) + 1;
    }

    export function page(items, number, size) {
      return items.slice((number - 1) * size, number * size);
    }
graders:
  - { type: findings, only: true, expect: [{ file: paging.js, line: 2 }] }
