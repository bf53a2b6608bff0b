import { defineConfig } from 'vitest/config';

/** The folders of the suites that run only when `--mode` names them. They need a key, the registry or real servers. */
const ON_REQUEST: Record<string, string> = {
  live: 'test/live',
  install: 'test/install',
  evals: 'test/evals',
  servers: 'test/local',
};

export default defineConfig(({ mode }) => ({
  plugins: [
    {
      name: 'text-files',
      transform: (text, id) => (/\.(md|yaml)$/.test(id) ? `export default ${JSON.stringify(text)};` : undefined),
    },
  ],
  test: {
    ...(ON_REQUEST[mode]
      ? { include: [`${ON_REQUEST[mode]}/*.test.ts`], fileParallelism: false }
      : { include: ['test/**/*.test.ts'], exclude: Object.values(ON_REQUEST).map((folder) => `${folder}/**`) }),
    // CI reads this report, to fail on a skipped test.
    reporters: ['default', ['json', { outputFile: '.cache/reports/vitest.json' }]],
    globalSetup: 'test/support/build-once.ts',
    setupFiles: 'test/support/clean-up.ts',
    // Most tests wait for processes, so no core needs to be kept free.
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
  },
}));
