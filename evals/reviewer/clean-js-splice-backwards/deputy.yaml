description: Removing while walking backwards skips nothing.
review: true
runs: 1
timeout_seconds: 1800
files:
  sessions.js: |
    /** Changes the list in place. */
    export function dropExpired(sessions, now) {
      const kept = sessions.filter((session) => session.expires > now);
      sessions.length = 0;
      for (const session of kept) sessions.push(session);
    }
changes:
  sessions.js: |
    /** Changes the list in place. */
    export function dropExpired(sessions, now) {
      for (let i = sessions.length; i--; ) {
        if (!(sessions[i].expires > now)) sessions.splice(i, 1);
      }
    }
graders:
  - { type: findings, only: true }
