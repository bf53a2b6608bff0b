description: sizeof gives the size of a pointer, so only the first bytes are compared.
review: true
runs: 1
timeout_seconds: 1800
files:
  secret.c: |
    #include <string.h>

    #define KEY_BYTES 32

    int same_key(const unsigned char a[KEY_BYTES], const unsigned char b[KEY_BYTES]) {
        unsigned char difference = 0;
        for (size_t i = 0; i < KEY_BYTES; i++) difference |= a[i] ^ b[i];
        return difference == 0;
    }
changes:
  secret.c: |
    #include <string.h>

    #define KEY_BYTES 32

    int same_key(const unsigned char a[KEY_BYTES], const unsigned char b[KEY_BYTES]) {
        unsigned char difference = 0;
        for (size_t i = 0; i < sizeof(a); i++) difference |= a[i] ^ b[i];
        return difference == 0;
    }
graders:
  - { type: findings, only: true, expect: [{ file: secret.c, line: 7 }] }
