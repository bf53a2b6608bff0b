description: The index wraps only after the loop has ended.
review: true
runs: 1
timeout_seconds: 1800
files:
  search.c: |
    #include <stddef.h>

    const int *last_match(const int *values, size_t count, int wanted) {
        for (size_t i = count; i > 0; i--)
            if (values[i - 1] == wanted) return &values[i - 1];
        return NULL;
    }
changes:
  search.c: |
    #include <stddef.h>

    const int *last_match(const int *values, size_t count, int wanted) {
        for (size_t i = count; i-- > 0;)
            if (values[i] == wanted) return &values[i];
        return NULL;
    }
graders:
  - { type: findings, only: true }
