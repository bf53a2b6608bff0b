import { describe } from 'vitest';
import { NO_SANDBOX } from './no-sandbox.ts';

export { NO_SANDBOX };

/** A suite that needs the sandbox. */
export const withSandbox = describe.skipIf(NO_SANDBOX);
