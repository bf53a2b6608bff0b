// Runs the tests that need no key: first the engine's and the command line's, then the editor's.
import { execa } from 'execa';
import { findBrowser, NO_BROWSER } from './browser.ts';

async function run(program: string, ...args: string[]): Promise<void> {
  const { failed } = await execa(program, args, { stdio: 'inherit', reject: false });
  if (failed) process.exitCode = 1;
}

await run('vitest', 'run');
if (process.platform === 'win32') {
  console.error('\nThe editor tests were SKIPPED: they need code-server, which runs on Linux and macOS. Use WSL.');
} else if (findBrowser()) {
  await run('playwright', 'test');
} else {
  console.error(`\nThe editor tests were SKIPPED. ${NO_BROWSER}`);
}
