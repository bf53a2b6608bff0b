description: The sum wraps around.
review: true
runs: 1
timeout_seconds: 1800
files:
  packet.c: |
    #include <stdint.h>

    /* `offset` and `length` come from the network. */
    int in_bounds(uint32_t offset, uint32_t length, uint32_t size) {
        return offset <= size && length <= size - offset;
    }
changes:
  packet.c: |
    #include <stdint.h>

    /* `offset` and `length` come from the network. */
    int in_bounds(uint32_t offset, uint32_t length, uint32_t size) {
        return offset + length <= size;
    }
graders:
  - { type: findings, only: true, expect: [{ file: packet.c, line: 5 }] }
