#!/usr/bin/env node
// Starts the command line from V8's compiled code of an earlier start, which saves a third of the time to the first
// request. Node's own compile cache needs Node 22, and keeps only the code that is compiled before anything runs.

import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { attempt } from '../core/system/errors.ts';
import { deputyHomeOf } from '../core/system/home.ts';

const filename = join(import.meta.dirname, 'cli', 'main.js');
const source = readFileSync(filename);
// Each command runs other code.
const command = /^[a-z-]{1,20}$/.exec(process.argv[2] ?? '')?.[0] ?? 'other';
const cache = join(deputyHomeOf(process.env), 'cache', `${command}.bin`);

/** V8 notices neither a damaged cache nor a changed source of the same length. */
function checksumOf(code: Buffer): Buffer {
  return Buffer.from(Uint32Array.of(crc32(code, crc32(source))).buffer);
}

function readCache(): Buffer | undefined {
  const stored = readFileSync(cache);
  return stored.subarray(0, 4).equals(checksumOf(stored.subarray(4))) ? stored.subarray(4) : undefined;
}

function writeCache(code: Buffer): void {
  const draft = `${cache}.${process.pid}`;
  mkdirSync(dirname(cache), { recursive: true, mode: 0o700 });
  writeFileSync(draft, Buffer.concat([checksumOf(code), code]), { flag: 'wx' });
  renameSync(draft, cache);
}

const cachedData = attempt(readCache);
const script = new Script(source.toString('latin1'), { filename, cachedData });
if (!cachedData || script.cachedDataRejected) {
  // After a wrong command, little has been compiled.
  process.on('exit', (status) => status !== 2 && attempt(() => writeCache(script.createCachedData())));
}
script.runInThisContext()(createRequire(filename), filename, dirname(filename));
