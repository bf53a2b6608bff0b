description: Only the first of each character is escaped.
review: true
runs: 1
timeout_seconds: 1800
files:
  markup.js: |
    export function escapeHtml(text) {
      return text.replace(/&/g, '&amp;').replace(/</g, '&lt;').replace(/>/g, '&gt;');
    }
changes:
  markup.js: |
    export function escapeHtml(text) {
      return text.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;');
    }
graders:
  - { type: findings, only: true, expect: [{ file: markup.js, line: 2 }] }
