import { defineConfig } from '@playwright/test';
import editor from '../../playwright.config.ts';

export default defineConfig({
  ...editor,
  testDir: '.',
  outputDir: '../../test-results',
  globalSetup: '../support/editor/install.ts',
  reporter: 'list',
  workers: 1,
  timeout: 1_200_000,
});
