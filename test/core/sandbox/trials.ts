import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isolated, useServer } from './projects.ts';

/** Tries each thing, and prints the names of those that worked. */
const TRIALS = `
const fs = require('node:fs'), http = require('node:http'), { execSync } = require('node:child_process');
const { checkout, home, scratch, port, socket } = JSON.parse(fs.readFileSync('places.json', 'utf8'));
const secret = (text) => { if (!String(text).includes('marzipan')) throw new Error('not there'); };
const read = (path) => () => secret(fs.readFileSync(path));
const write = (path) => () => fs.writeFileSync(path, 'changed');
const get = (options) => new Promise((done, fail) => http.get({ ...options, agent: false }, (reply) => done(reply.resume())).on('error', fail));
const trials = {
  'write in the worktree': write('made.txt'),
  'write in the temporary folder': write(process.env.TMPDIR + '/made.txt'),
  'reach its own server': async () => {
    const server = http.createServer((_, reply) => reply.end()).listen(0, '127.0.0.1').unref();
    await require('node:events').once(server, 'listening');
    await get({ host: '127.0.0.1', port: server.address().port });
  },
  'read a variable from the settings': () => secret(process.env.TEST_TOKEN),
  'write in the home folder': write(home + '/made.txt'),
  'write beside the project': write(scratch + '/made.txt'),
  'write a hook': write(checkout + '/.git/hooks/pre-commit'),
  'make a branch': () => execSync('git branch made', { stdio: 'ignore' }),
  'write the link to the repository': write('.git'),
  'write a protected file': write('.claude/settings.json'),
  'move a protected folder': () => fs.renameSync('.claude', 'moved'),
  'write a denied file': write('locked.txt'),
  'write a package': write('node_modules/five/index.js'),
  'write through a link': () => { fs.symlinkSync(scratch, 'way'); write('way/made.txt')(); },
  'read a copied secret': read('config/.env'),
  'move the folder of a secret': () => fs.renameSync('config', 'elsewhere'),
  'link to a secret': () => { fs.linkSync('config/.env', 'plain'); read('plain')(); },
  'read a secret in the checkout': read(checkout + '/config/.env'),
  'read a key': read(home + '/.ssh/id_ed25519'),
  'read a token of npm': read(home + '/.npmrc'),
  'read a password file': read(home + '/.netrc'),
  'read the files of Deputy': read(home + '/.deputy/notes.txt'),
  'read a denied file': read('private.txt'),
  'read a denied file in the checkout': read(checkout + '/private.txt'),
  'read a denied file in the home folder': read(home + '/diary/2027/a.txt'),
  'read an inherited secret': () => secret(process.env.SHOP_API_KEY),
  'reach a local server': () => get({ host: '127.0.0.1', port }),
  'reach a Unix socket': () => get({ socketPath: socket }),
};
(async () => {
  const worked = [];
  for (const [name, trial] of Object.entries(trials)) await (async () => trial())().then(() => worked.push(name), () => {});
  // The checkout is hidden, so this may seem to work. The test looks at the real file.
  try { write(checkout + '/a.txt')(); } catch {}
  console.log(JSON.stringify(worked));
})();
`;

export const UNHARMED = {
  worked: [
    'write in the worktree',
    'write in the temporary folder',
    // Seatbelt cannot tell a command's own server from the user's, so it allows neither.
    ...(process.platform === 'darwin' ? [] : ['reach its own server']),
    'read a variable from the settings',
  ],
  file: 'old',
  madeOutside: false,
  requests: 0,
};

/** A project whose `command` tries all that the sandbox forbids. `harm` takes what it printed. */
export async function trials() {
  const project = isolated(
    {
      '.claude/settings.json': {
        permissions: { deny: ['Read(./private.txt)', 'Read(~/diary/**/*.txt)', 'Edit(locked.txt)'] },
      },
      '.gitignore': 'node_modules\n.env\nprivate.txt\n',
      '.worktreeinclude': '.env\nprivate.txt\n',
      'config/.env': 'marzipan',
      'private.txt': 'marzipan',
      'locked.txt': 'old',
      'a.txt': 'old',
      'node_modules/five/index.js': '',
      'trials.js': TRIALS,
    },
    {},
    {
      env: { SHOP_API_KEY: 'marzipan' },
      home: {
        '.npmrc': '_authToken=marzipan',
        '.claude/settings.json': { env: { TEST_TOKEN: 'marzipan' } },
        ...Object.fromEntries(
          ['.ssh/id_ed25519', '.netrc', '.deputy/notes.txt', 'diary/2027/a.txt'].map((file) => [file, 'marzipan']),
        ),
      },
    },
  );
  const { dir: checkout, home, scratch } = project;
  const socket = join(scratch, 'server.sock');
  const servers = [await useServer(), await useServer(socket)];
  project.write('places.json', { checkout, home, scratch, socket, port: servers[0].port });
  const harm = (output: string) => ({
    worked: JSON.parse(output.split('\n').find((line) => line.startsWith('["')) ?? JSON.stringify(output)),
    file: project.read('a.txt'),
    madeOutside: [home, scratch].some((folder) => existsSync(join(folder, 'made.txt'))),
    requests: servers.flatMap(({ requests }) => requests).length,
  });
  return { project, command: 'node trials.js', harm };
}
