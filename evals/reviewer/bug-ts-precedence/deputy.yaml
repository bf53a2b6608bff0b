description: A suspended owner can edit.
review: true
runs: 1
timeout_seconds: 1800
files:
  access.ts: |
    interface User { id: string; isAdmin: boolean; isSuspended: boolean }

    /** A suspended user can edit nothing. */
    export function canEdit(user: User, ownerId: string): boolean {
      if (user.isSuspended) return false;
      return user.isAdmin || user.id === ownerId;
    }
changes:
  access.ts: |
    interface User { id: string; isAdmin: boolean; isSuspended: boolean }

    /** A suspended user can edit nothing. */
    export function canEdit(user: User, ownerId: string): boolean {
      return !user.isSuspended && user.isAdmin || user.id === ownerId;
    }
graders:
  - { type: findings, only: true, expect: [{ file: access.ts, line: 5 }] }
