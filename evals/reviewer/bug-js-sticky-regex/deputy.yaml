description: With the g flag, test() keeps its position and skips matches.
review: true
runs: 1
timeout_seconds: 1800
files:
  tickets.js: |
    const TICKET = /[A-Z]+-\d+/;

    export function withTickets(subjects) {
      return subjects.filter((subject) => TICKET.test(subject));
    }
changes:
  tickets.js: |
    const TICKET = /[A-Z]+-\d+/g;

    export function withTickets(subjects) {
      return subjects.filter((subject) => TICKET.test(subject));
    }
graders:
  - { type: findings, only: true, expect: [{ file: tickets.js, line: 1, end_line: 4 }] }
