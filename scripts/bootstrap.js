// Runs a script of this project, after installing the dependencies if they are missing or out of date.
// It is plain JavaScript because Node 20 must run it: the Node that runs TypeScript is one of those dependencies.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

function isInstalled([folder, { version, optional }]) {
  const manifest = join(folder, 'package.json');
  return folder === '' || optional || (existsSync(manifest) && readJson(manifest).version === version);
}

// A linked node_modules belongs to another checkout, and `npm ci` would empty it.
const isLinked = lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink();

if (!isLinked && !Object.entries(readJson('package-lock.json').packages).every(isInstalled)) {
  console.error('Installing dependencies...');
  // These options undo those of `npm install --global <git URL>`, which builds the package by way of this script.
  const here = ['--global=false', '--location=project', `--prefix=${process.cwd()}`, '--include=dev'];
  const npm = [process.env.npm_execpath, 'ci', ...here, '--no-audit', '--no-fund', '--loglevel=error'];
  const { status } = spawnSync(process.execPath, npm, { stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const node = join('node_modules/node', readJson('node_modules/node/package.json').bin.node);
const script = spawn(node, process.argv.slice(2), { stdio: 'inherit' });
// A terminal sends Ctrl+C to the script as well. Stay until it has cleaned up.
process.on('SIGINT', () => {});
process.on('SIGTERM', () => script.kill());
script.on('exit', (code) => process.exit(code ?? 1));
