// The throw-away folder of an attempt. It is a repository of its own, so the user's gains no branch or worktree.
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { TestSetup } from '../../protocol/test-setup.ts';
import type { RunContext } from '../context/run-context.ts';
import { conversationDir } from '../journal/paths.ts';
import { UserError } from '../system/errors.ts';
import { removeFolder, writeAtomically } from '../system/files.ts';
import { unbound } from '../system/git.ts';
import { isInside, resolveLinks } from '../system/paths.ts';
import { runProcess } from '../system/process.ts';
import { type Checkout, checkoutAt } from '../worktrees/checkout.ts';
import { isPrivate } from '../worktrees/create.ts';
import { fillSubmodules, provision } from '../worktrees/provision.ts';
import { commitTree } from '../worktrees/trees.ts';
import type { TestCase } from './cases.ts';
import { type Snapshot, startsFromProject } from './plan.ts';
import { suiteFolderOf } from './reader.ts';

const MAX_FILES = 200_000;
const MAX_COPIED_FILES = 20_000;
const NOT_LISTED = new Set(['.git', 'node_modules', '.venv', '__pycache__']);

export class AttemptFolder {
  readonly place: NonNullable<TestSetup['folder']>;
  readonly #context: RunContext;
  readonly #testCase: TestCase;
  /** Present if the attempt starts from the project's repository. */
  readonly #snapshot: Snapshot | undefined;
  /** Holds the attempt's files, and beside them the list of those that it began with. */
  readonly #holder: string;

  constructor(context: RunContext, name: string, testCase: TestCase, snapshot: Snapshot | undefined) {
    const { workspace } = context;
    this.#context = context;
    this.#testCase = testCase;
    this.#snapshot = testCase.commit || startsFromProject(testCase) ? snapshot : undefined;
    this.#holder = join(resolveLinks(conversationDir(workspace, context.id)), 'attempts', name);
    const path = join(this.#holder, 'work');
    this.place = { path, cwd: join(path, relative(this.#snapshot?.repository ?? workspace.root, workspace.root)) };
  }

  /** Fills the folder anew. Throws a UserError when that fails. */
  async prepare(): Promise<void> {
    const { workspace, host } = this.#context;
    const { files, changes, addDirs, folder, isPlain } = this.#testCase;
    const { path, cwd } = this.place;
    const settings = this.#context.config().settings();
    await this.remove();
    mkdirSync(cwd, { recursive: true, mode: 0o700 });
    const copy = checkoutAt({ workspace, git: await host.git() }, path);
    const suite = suiteFolderOf(folder);
    const parent = this.#snapshot && (await this.#checkOut(copy, this.#snapshot));
    if (!parent && startsFromProject(this.#testCase)) {
      const wanted = listFiles(workspace.root, MAX_COPIED_FILES).filter(
        (file) => !isPrivate(workspace, settings, workspace.root, file),
      );
      for (const file of wanted) cpSync(join(workspace.root, file), join(cwd, file), { verbatimSymlinks: true });
    }
    // The cases hold the expected answers.
    const copiedSuite = join(cwd, relative(workspace.root, suite));
    if (!isInside(suite, workspace.root) && isInside(path, resolveLinks(copiedSuite))) await removeFolder(copiedSuite);
    mkdirSync(cwd, { recursive: true });

    this.#write(files);
    for (const dir of addDirs) this.#write(dir, basename(dir));
    if (!isPlain) await commitAll(copy, parent);
    if (this.#snapshot) {
      const { repository } = this.#snapshot;
      await provision(copy.at(repository), workspace.root, settings, { repository, path });
    }
    this.#write(changes);
    await this.#scaffold();
    writeAtomically(join(this.#holder, 'files.json'), JSON.stringify(listFiles(cwd, MAX_FILES)));
  }

  /** The files that the attempt made, relative to where it worked. */
  created(): string[] {
    const before = new Set<string>(JSON.parse(readFileSync(join(this.#holder, 'files.json'), 'utf8')));
    return listFiles(this.place.cwd, MAX_FILES).filter((file) => !before.has(file));
  }

  /** Undefined unless it is an ordinary file in the folder. A link that the agent made must not lead to another. */
  pathOf(file: string): string | undefined {
    const path = resolveLinks(join(this.place.cwd, file));
    return isInside(this.place.path, path) && statSync(path, { throwIfNoEntry: false })?.isFile() ? path : undefined;
  }

  remove(): Promise<void> {
    return removeFolder(this.#holder);
  }

  /** Borrows the objects of the user's repository. `git clone --shared` would refuse to if that is shallow. */
  async #checkOut(copy: Checkout, snapshot: Snapshot): Promise<string> {
    const source = copy.at(snapshot.repository);
    const places = ['objects', 'shallow'].flatMap((name) => ['--git-path', name]);
    const [format, ...paths] = (await source.run(['rev-parse', '--show-object-format', ...places])).split('\n');
    const [objects = '', shallow = ''] = paths.map((each) => resolve(source.dir, each));
    await copy.run(['init', '--quiet', '--template=', `--object-format=${format}`]);
    writeFileSync(join(copy.dir, '.git/objects/info/alternates'), `${objects}\n`);
    if (existsSync(shallow)) copyFileSync(shallow, join(copy.dir, '.git/shallow'));
    const { commit = snapshot.commit } = this.#testCase;
    await copy.run(['update-ref', 'HEAD', commit]);
    const largeFiles = `lfs.storage=${join(dirname(objects), 'lfs')}`;
    await copy.run(['-c', largeFiles, 'read-tree', '-u', '--reset', this.#testCase.commit ?? snapshot.tree]);
    await fillSubmodules(source, copy);
    return commit;
  }

  /** Writes files that are given by their text, or by a folder of the case. */
  #write(files: TestCase['files'], below = ''): void {
    const target = (name: string): string => {
      const path = resolveLinks(join(this.place.cwd, below, name));
      if (!isInside(this.place.path, path))
        throw new UserError(`${name} leads out of the attempt's folder through a link.`);
      mkdirSync(dirname(path), { recursive: true });
      return path;
    };
    if (typeof files === 'string') {
      for (const name of listFiles(files, MAX_COPIED_FILES))
        cpSync(join(files, name), target(name), { verbatimSymlinks: true });
    } else {
      for (const [name, text] of Object.entries(files ?? {})) writeFileSync(target(name), text);
    }
  }

  /** The user has trusted the script, and no agent has run yet, so it needs no sandbox. */
  async #scaffold(): Promise<void> {
    const { scaffoldScript, setup, timeoutSeconds } = this.#testCase;
    if (scaffoldScript === undefined) return;
    const { signal, processes: scope } = this.#context;
    const { exitCode, stdout, stderr } = await runProcess({
      command: 'bash "$EVAL_SCAFFOLD_SCRIPT"',
      cwd: this.place.cwd,
      env: { ...unbound(this.#context.config().settings().env), ...setup.env, EVAL_SCAFFOLD_SCRIPT: scaffoldScript },
      timeoutMs: timeoutSeconds * 1000,
      signal,
      scope,
    });
    if (exitCode !== 0)
      throw new UserError(`${basename(scaffoldScript)} failed: ${(stdout + stderr).trim().slice(-2000)}`);
  }
}

async function commitAll(copy: Checkout, parent: string | undefined): Promise<void> {
  if (!parent) await copy.run(['init', '--quiet', '--template=']);
  await copy.run(['add', '--all']);
  const commit = await commitTree(copy, await copy.run(['write-tree']), parent ? [parent] : [], 'Start\n');
  await copy.run(['update-ref', 'HEAD', commit]);
}

/** The files below a folder, with forward slashes. Links are listed and not followed. */
function listFiles(top: string, limit: number): string[] {
  const files: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    for (const item of readdirSync(join(top, folder), { withFileTypes: true })) {
      if (NOT_LISTED.has(item.name)) continue;
      if (item.isDirectory()) folders.push(`${folder}${item.name}/`);
      else if (item.isFile() || item.isSymbolicLink()) files.push(folder + item.name);
    }
    if (files.length + folders.length > limit) {
      throw new UserError(
        `${top} has more than ${limit} files. Name the \`files\` that the case needs in its deputy.yaml.`,
      );
    }
  }
  return files.sort();
}
