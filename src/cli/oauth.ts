// Sign-ins on the command line. It has no keychain, so tokens go to a file that only the user can read.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { OAuthHost } from '../core/engine.ts';
import { readStored, updateStored } from '../core/system/stored.ts';
import type { Workspace } from '../core/system/workspace.ts';
import { tell } from './terminal.ts';

const FORMAT = { version: 1, schema: z.object({ secrets: z.record(z.string(), z.string()) }) };

export function commandLineOAuth({ deputyHome }: Workspace): OAuthHost {
  // Agents' tools treat a file of this name as a secret.
  const path = join(deputyHome, '.credentials.json');
  const change = async (key: string, value?: string): Promise<void> => {
    mkdirSync(deputyHome, { recursive: true, mode: 0o700 });
    updateStored(path, FORMAT, (stored) => {
      const { [key]: _old, ...others } = stored?.secrets ?? {};
      return { secrets: value === undefined ? others : { ...others, [key]: value } };
    });
  };
  return {
    secrets: {
      get: async (key) => readStored(path, FORMAT, 'Delete it and sign in again.')?.secrets[key],
      store: change,
      delete: (key) => change(key),
    },
    openBrowser: async (url) => tell(`To sign in, open this address in a browser on this machine:\n${url}`),
  };
}
