import { tmpdir } from 'node:os';
import { messageOf } from '../../src/core/system/errors.ts';
import { Sandbox } from '../../src/core/system/sandbox.ts';

/** Why this machine has no sandbox, if it has none. */
export const NO_SANDBOX = await Sandbox.open({ PATH: process.env.PATH, HOME: tmpdir() }).then(
  (sandbox) => sandbox.close().then(() => undefined),
  messageOf,
);
if (NO_SANDBOX) process.stderr.write(`\nThe tests of the sandbox are SKIPPED. ${NO_SANDBOX}\n`);
