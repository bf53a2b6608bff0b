description: A sibling folder whose name begins with the root's passes the check.
review: true
runs: 1
timeout_seconds: 1800
files:
  downloads.js: |
    import { resolve, sep } from 'node:path';

    export function fileFor(root, requested) {
      const path = resolve(root, requested);
      if (!path.startsWith(resolve(root) + sep)) throw new Error('Outside the folder');
      return path;
    }
changes:
  downloads.js: |
    import { resolve, sep } from 'node:path';

    export function fileFor(root, requested) {
      const path = resolve(root, requested);
      if (!path.startsWith(resolve(root))) throw new Error('Outside the folder');
      return path;
    }
graders:
  - { type: findings, only: true, expect: [{ file: downloads.js, line: 5 }] }
