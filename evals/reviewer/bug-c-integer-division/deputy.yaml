description: The division truncates to 0 first.
review: true
runs: 1
timeout_seconds: 1800
files:
  progress.c: |
    /* `total` is above 0, and both are below a million. */
    int percent_done(int done, int total) {
        if (done >= total) return 100;
        return done * 100 / total;
    }
changes:
  progress.c: |
    /* `total` is above 0, and both are below a million. */
    int percent_done(int done, int total) {
        if (done >= total) return 100;
        return done / total * 100;
    }
graders:
  - { type: findings, only: true, expect: [{ file: progress.c, line: 4 }] }
