import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from '@playwright/test';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'microsoft-edge'];
const MACOS = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

export const NO_BROWSER =
  'No Chromium or Chrome was found. Install one (on Debian: sudo apt-get install chromium; elsewhere: ' +
  'npx playwright install chromium), or set CHROMIUM to its path.';

/** The browser that drives VS Code, if this machine has one. */
export function findBrowser(): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.CHROMIUM || [...onPath, MACOS, chromium.executablePath()].find((file) => existsSync(file));
}
