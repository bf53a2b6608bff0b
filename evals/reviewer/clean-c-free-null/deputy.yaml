description: free(NULL) does nothing.
review: true
runs: 1
timeout_seconds: 1800
files:
  buffer.c: |
    #include <stdlib.h>

    struct buffer { char *bytes; size_t size; };

    void clear(struct buffer *buffer) {
        if (buffer->bytes != NULL) free(buffer->bytes);
        buffer->bytes = NULL;
        buffer->size = 0;
    }
changes:
  buffer.c: |
    #include <stdlib.h>

    struct buffer { char *bytes; size_t size; };

    void clear(struct buffer *buffer) {
        free(buffer->bytes);
        buffer->bytes = NULL;
        buffer->size = 0;
    }
graders:
  - { type: findings, only: true }
