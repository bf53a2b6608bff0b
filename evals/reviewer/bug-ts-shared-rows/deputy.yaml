description: All rows are the same array.
review: true
runs: 1
timeout_seconds: 1800
files:
  board.ts: |
    export function emptyBoard(size: number): number[][] {
      return Array.from({ length: size }, () => new Array<number>(size).fill(0));
    }

    export function place(board: number[][], row: number, column: number): void {
      board[row][column] = 1;
    }
changes:
  board.ts: |
    export function emptyBoard(size: number): number[][] {
      return new Array(size).fill(new Array<number>(size).fill(0));
    }

    export function place(board: number[][], row: number, column: number): void {
      board[row][column] = 1;
    }
graders:
  - { type: findings, only: true, expect: [{ file: board.ts, line: 2 }] }
