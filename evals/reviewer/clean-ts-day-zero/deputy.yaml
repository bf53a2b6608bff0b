description: Day 0 of the next month is the last of this one, so the month is not off by one.
review: true
runs: 1
timeout_seconds: 1800
files:
  calendar.ts: |
    /** `month` is from 1 to 12, and `year` is 1900 or later. */
    export function daysIn(year: number, month: number): number {
      const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
      return [31, isLeap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
    }
changes:
  calendar.ts: |
    /** `month` is from 1 to 12, and `year` is 1900 or later. */
    export function daysIn(year: number, month: number): number {
      return new Date(Date.UTC(year, month, 0)).getUTCDate();
    }
graders:
  - { type: findings, only: true }
