description: Zero retries become three.
review: true
runs: 1
timeout_seconds: 1800
files:
  retry.js: |
    /** `retries: 0` turns retrying off. */
    export function settings(options) {
      const retries = options.retries === undefined ? 3 : options.retries;
      return { retries, url: options.url };
    }
changes:
  retry.js: |
    /** `retries: 0` turns retrying off. */
    export function settings(options) {
      const retries = options.retries || 3;
      return { retries, url: options.url };
    }
graders:
  - { type: findings, only: true, expect: [{ file: retry.js, line: 3 }] }
