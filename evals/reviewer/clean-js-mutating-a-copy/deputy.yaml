description: It sorts the copy that filter made, not the caller's list.
review: true
runs: 1
timeout_seconds: 1800
files:
  ranking.js: |
    export function topNames(players) {
      const ranked = players.filter((player) => player.active).toSorted((a, b) => b.score - a.score);
      return ranked.slice(0, 3).map((player) => player.name);
    }
changes:
  ranking.js: |
    export function topNames(players) {
      const ranked = players.filter((player) => player.active).sort((a, b) => b.score - a.score);
      return ranked.slice(0, 3).map((player) => player.name);
    }
graders:
  - { type: findings, only: true }
