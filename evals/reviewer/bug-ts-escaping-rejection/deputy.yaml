description: Without await, a rejection passes the catch.
review: true
runs: 1
timeout_seconds: 1800
files:
  fallback.ts: |
    export async function loadOrDefault<T>(load: () => Promise<T>, fallback: T): Promise<T> {
      try {
        const value = await load();
        return value;
      } catch {
        return fallback;
      }
    }
changes:
  fallback.ts: |
    export async function loadOrDefault<T>(load: () => Promise<T>, fallback: T): Promise<T> {
      try {
        return load();
      } catch {
        return fallback;
      }
    }
graders:
  - { type: findings, only: true, expect: [{ file: fallback.ts, line: 3, end_line: 5 }] }
