// File contents before and after each edit, stored by their hash, so that a run's changes can be shown and reverted.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../system/text.ts';

export function saveBlob(dir: string, content: string | Uint8Array): string {
  const hash = sha256(content);
  const path = join(dir, hash);
  if (!existsSync(path)) {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.part`, content, { mode: 0o600 });
    renameSync(`${path}.part`, path);
  }
  return hash;
}

export function readBlob(dir: string, hash: string): Buffer {
  return readFileSync(join(dir, hash));
}
