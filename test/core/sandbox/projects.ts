import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { agentFile, type Files, makeProject, type Project, type ProjectOptions } from '../../support/project.ts';

/** A repository whose agent `helper` works in a worktree. */
export function isolated(files: Files = {}, fields: object = {}, options: ProjectOptions = {}): Project {
  const helper = agentFile('helper', { isolation: 'worktree', ...fields });
  return makeProject({ '.claude/agents/helper.md': helper, ...files }, { git: true, ...options });
}

/** A command line that runs JavaScript, of which permissions can tell nothing. */
export function program(code: string): string {
  return `node -e '${code.replaceAll("'", `'\\''`)}'`;
}

export function link(project: Project, path: string, target: string): void {
  mkdirSync(dirname(project.path(path)), { recursive: true });
  symlinkSync(target, project.path(path));
}

/** A server outside the sandbox, on loopback or on a Unix socket. */
export async function useServer(socket?: string): Promise<{ port: number; requests: string[] }> {
  const requests: string[] = [];
  const server = createServer((request, response) => response.end(`served ${requests.push(request.url ?? '')}`));
  await once(socket ? server.listen(socket) : server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { port: (server.address() as AddressInfo).port, requests };
}

/** Asks the sandbox's proxy for a page of a server on loopback, as a client does for any other host. */
export function throughProxy(port: number): string {
  return program(`
    const proxy = new URL(process.env.HTTP_PROXY);
    const headers = { 'proxy-authorization': 'Basic ' + btoa(decodeURIComponent(proxy.username) + ':' + proxy.password) };
    http.get({ host: '127.0.0.1', port: proxy.port, path: 'http://127.0.0.1:${port}/', headers }, (reply) => reply.pipe(process.stdout));`);
}

/** `add` subtracts. The test reaches it through a workspace link, and is run by an installed package's program. */
export function nodeProject(fields: object = {}): Project {
  const project = isolated(
    {
      '.gitignore': 'node_modules/\n',
      'package.json': { name: 'shop', workspaces: ['packages/*'], scripts: { test: 'runner test.js' } },
      'packages/sums/package.json': { name: '@shop/sums' },
      'packages/sums/index.js': 'exports.add = (a, b) => a - b;\n',
      'test.js': "require('node:assert').equal(require('@shop/sums').add(2, 3), require('five'));\n",
      'node_modules/five/index.js': 'module.exports = 5;\n',
      'node_modules/runner/cli.js':
        "#!/usr/bin/env node\nrequire(require('node:path').resolve(process.argv[2]));\nconsole.log('1 passed');\n",
    },
    fields,
  );
  project.write(join(project.home, '.npmrc'), '//registry.invalid/:_authToken=marzipan\n');
  link(project, 'node_modules/@shop/sums', '../../packages/sums');
  link(project, 'node_modules/.bin/runner', '../runner/cli.js');
  return project;
}

/** The same bug in a package that is installed as editable, in a virtual environment with a small `pytest`. */
export function pythonProject(fields: object = {}): Project {
  const project = isolated(
    {
      '.gitignore': '.venv\n__pycache__\n',
      'src/sums/__init__.py': 'def add(a, b):\n    return a - b\n',
      'test_sums.py': 'from five import FIVE\nfrom sums import add\nassert add(2, 3) == FIVE\n',
    },
    fields,
  );
  execFileSync('python3', ['-m', 'venv', '--without-pip', '.venv'], { cwd: project.dir });
  const site = `.venv/lib/${readdirSync(project.path('.venv/lib'))[0]}/site-packages`;
  project.write({
    [`${site}/five.py`]: 'FIVE = 5\n',
    [`${site}/__editable__.sums.pth`]: `${project.path('src')}\n`,
    '.venv/bin/pytest': `#!${project.path('.venv/bin/python')}\nimport runpy\nrunpy.run_path('test_sums.py')\nprint('1 passed')\n`,
  });
  return project;
}
