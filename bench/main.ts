// npm run bench -- [peer] [scale] [sandbox] [editor] [--write]
// Prints the tables of docs/performance.md, and with --write puts them there.
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, networkInterfaces, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { execa, execaSync } from 'execa';
import { codeServer } from '../scripts/code-server.ts';
import { removeProjects } from '../test/support/project.ts';
import { measureEditor } from './editor.ts';
import { comparePrograms } from './peer.ts';
import { claudeCode, deputyCommand, type Program } from './programs.ts';
import { REPEATS } from './report.ts';
import { measureSandbox } from './sandbox.ts';
import { measureScale } from './scale.ts';

const PAGE = 'docs/performance.md';
const WITH_LOOPBACK_ONLY = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

const SUITES: Readonly<Record<string, () => Promise<string>>> = {
  peer: () => comparePrograms(peer),
  scale: measureScale,
  sandbox: measureSandbox,
  editor: measureEditor,
};

const { values, positionals } = parseArgs({ options: { write: { type: 'boolean' } }, allowPositionals: true });
const chosen = positionals.length > 0 ? positionals : ['peer'];
if (chosen.some((name) => !(name in SUITES))) {
  console.error(`Choose among: ${Object.keys(SUITES).join(', ')}.`);
  process.exit(2);
}

// Downloads come first, because the measurements then run without a network wherever the system allows that.
const peer = chosen.includes('peer') ? await claudeCode().catch(withoutPeer) : undefined;
if (chosen.includes('editor')) await codeServer();

if (await canLeaveNetwork()) {
  const self = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const again = await execa('unshare', [...WITH_LOOPBACK_ONLY, ...self], { stdio: 'inherit', reject: false });
  process.exitCode = again.exitCode ?? 1;
} else {
  await import('../scripts/build.ts');
  for (const [name, suite] of Object.entries(SUITES)) {
    if (chosen.includes(name)) publish(name, await suite().finally(removeProjects));
  }
}

function withoutPeer(): Program | undefined {
  console.error('Claude Code could not be fetched from npm, so only Deputy is measured.');
  return undefined;
}

async function canLeaveNetwork(): Promise<boolean> {
  const isOnline = Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ internal }) => !internal));
  return isOnline && !(await execa('unshare', [...WITH_LOOPBACK_ONLY, 'true'], { reject: false })).failed;
}

function publish(name: string, tables: string): void {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  const version = execaSync(deputyCommand()[0], ['--version']).stdout;
  const conditions = `Medians of ${REPEATS} runs on ${machine}, ${process.platform}, Node ${version.slice(1)}.`;
  const text = `\n${tables}\n\n${conditions}\n`;
  console.log(text);
  const section = new RegExp(`(?<=<!-- ${name} -->\n).*?(?=<!-- end -->)`, 's');
  if (values.write)
    writeFileSync(
      PAGE,
      readFileSync(PAGE, 'utf8').replace(section, () => `${text}\n`),
    );
}
