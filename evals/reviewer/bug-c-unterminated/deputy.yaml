description: A long text leaves the label without its terminator.
review: true
runs: 1
timeout_seconds: 1800
files:
  label.c: |
    #include <stdio.h>
    #include <string.h>

    /* Copies as much as fits. The result is always a string. `size` is above 0. */
    void set_label(char *label, size_t size, const char *text) {
        snprintf(label, size, "%s", text);
    }
changes:
  label.c: |
    #include <stdio.h>
    #include <string.h>

    /* Copies as much as fits. The result is always a string. `size` is above 0. */
    void set_label(char *label, size_t size, const char *text) {
        strncpy(label, text, size);
    }
graders:
  - { type: findings, only: true, expect: [{ file: label.c, line: 6 }] }
