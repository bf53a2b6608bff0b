description: A guest falls through and may write.
review: true
runs: 1
timeout_seconds: 1800
files:
  modes.c: |
    enum { READ = 1, WRITE = 2 };

    int rights_of(char role) {
        if (role == 'g') return READ;
        if (role == 'e') return READ | WRITE;
        return 0;
    }
changes:
  modes.c: |
    enum { READ = 1, WRITE = 2 };

    int rights_of(char role) {
        int rights = 0;
        switch (role) {
        case 'g':
            rights = READ;
        case 'e':
            rights = READ | WRITE;
            break;
        }
        return rights;
    }
graders:
  - { type: findings, only: true, expect: [{ file: modes.c, line: 4, end_line: 12 }] }
