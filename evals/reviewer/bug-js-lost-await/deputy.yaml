description: The store is closed before the records are written.
review: true
runs: 1
timeout_seconds: 1800
files:
  saving.js: |
    export async function saveAll(store, records) {
      for (const record of records) {
        await store.put(record);
      }
      await store.close();
    }
changes:
  saving.js: |
    export async function saveAll(store, records) {
      records.forEach(async (record) => {
        await store.put(record);
      });
      await store.close();
    }
graders:
  - { type: findings, only: true, expect: [{ file: saving.js, line: 2, end_line: 5 }] }
