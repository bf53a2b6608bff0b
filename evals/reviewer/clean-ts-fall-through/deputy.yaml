description: The cases fall through on purpose.
review: true
runs: 1
timeout_seconds: 1800
files:
  status.ts: |
    export function isRetriable(status: number): boolean {
      return status === 429 || status === 502 || status === 503;
    }
changes:
  status.ts: |
    export function isRetriable(status: number): boolean {
      switch (status) {
        case 429:
        case 502:
        case 503:
          return true;
      }
      return false;
    }
graders:
  - { type: findings, only: true }
