import { defineConfig } from 'vitest/config';

export default defineConfig({
  plugins: [
    {
      name: 'text-files',
      transform: (text, id) => (/\.(md|yaml)$/.test(id) ? `export default ${JSON.stringify(text)};` : undefined),
    },
  ],
  test: { include: ['test/**/*.test.ts'], testTimeout: 60_000 },
});
