description: Numbers are sorted as text.
review: true
runs: 1
timeout_seconds: 1800
files:
  latency.js: |
    export function percentile(samples, share) {
      if (samples.length === 0) return undefined;
      const sorted = [...samples].sort((a, b) => a - b);
      return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
    }
changes:
  latency.js: |
    export function percentile(samples, share) {
      if (samples.length === 0) return undefined;
      const sorted = samples.toSorted();
      return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
    }
graders:
  - { type: findings, only: true, expect: [{ file: latency.js, line: 3 }] }
