import { defineConfig } from 'vitest/config';

/** Suites that run only when `--mode` names them: `live` needs a key, and `install` needs the registry. */
const ON_REQUEST = ['live', 'install'];

export default defineConfig(({ mode }) => ({
  plugins: [
    {
      name: 'text-files',
      transform: (text, id) => (/\.(md|yaml)$/.test(id) ? `export default ${JSON.stringify(text)};` : undefined),
    },
  ],
  test: {
    ...(ON_REQUEST.includes(mode)
      ? { include: [`test/${mode}/*.test.ts`], fileParallelism: false }
      : { include: ['test/**/*.test.ts'], exclude: ON_REQUEST.map((suite) => `test/${suite}/**`) }),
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
