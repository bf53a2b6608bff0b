import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice|third-?party-?notices)/i;
const PRICES = 'Prices and limits of models, from the table of LiteLLM (MIT), Copyright (c) 2023 Berri AI\n';

/** The licence of every package that has code in the bundles. */
export function thirdPartyNotices(bundles: readonly Metafile[]): string {
  const folders = bundles
    .flatMap((bundle) => Object.values(bundle.outputs))
    .flatMap((output) => Object.entries(output.inputs))
    .flatMap(([file, { bytesInOutput }]) => (bytesInOutput > 0 && PACKAGE_FOLDER.exec(file)?.[0]) || []);
  const notices = new Set([...new Set(folders)].map(noticeOf));
  return ['Deputy includes the following software.\n', ...[...notices].sort(), PRICES].join(`\n${'='.repeat(80)}\n`);
}

function noticeOf(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), 'utf8');
  const { name, version, license, author } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder)
    .filter((file) => LEGAL_FILE.test(file))
    .map(read);
  if (texts.length === 0 && !license) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const credit = author ? `, by ${author.name ?? author}` : '';
  return [`${name} ${version}${license ? ` (${license})` : ''}${credit}\n`, ...texts].join('\n');
}
