// Writes the files that are derived from the source. With --check it only reports those that are out of date.
import { existsSync, globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';

/** Each module in `generators/` exports `generate`, which gives the text of its files by path. */
export type Generated = Record<string, string>;

for (const module of globSync('scripts/generators/*.ts')) {
  const { generate } = (await import(pathToFileURL(module).href)) as { generate: () => Generated | Promise<Generated> };
  for (const [file, text] of Object.entries(await generate())) {
    if (existsSync(file) && readFileSync(file, 'utf8') === text) continue;
    if (process.argv.includes('--check')) {
      console.error(`${file} is out of date. Run: npm run generate`);
      process.exitCode = 1;
    } else {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
    }
  }
}
