import { defineConfig } from '@playwright/test';
import './test/support/editor/text-files.ts';
import { BROWSER, VIEWPORT } from './test/support/editor/launch.ts';

export default defineConfig({
  testDir: 'test/editor',
  testMatch: '*.spec.ts',
  globalSetup: './test/support/editor/install.ts',
  // CI reads this report, to fail on a skipped test.
  reporter: [['list'], ['json', { outputFile: '.cache/reports/playwright.json' }]],
  forbidOnly: Boolean(process.env.CI),
  // One VS Code keeps two cores busy while it starts.
  workers: '50%',
  timeout: 240_000,
  expect: { timeout: 30_000 },
  use: { launchOptions: BROWSER, viewport: VIEWPORT, actionTimeout: 30_000 },
});
