description: The promise is returned, so no await is missing.
review: true
runs: 1
timeout_seconds: 1800
files:
  profile.js: |
    export async function nameOf(api, id) {
      const user = await api.user(id);
      return user.name;
    }
changes:
  profile.js: |
    export async function nameOf(api, id) {
      return Promise.resolve(api.user(id)).then((user) => user.name);
    }
graders:
  - { type: findings, only: true }
