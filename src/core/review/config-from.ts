// `--config-from`: the team's agents and rules as a commit has them, so that a pull request cannot rewrite its reviewer.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Overrides } from '../../protocol/events.ts';
import type { Host } from '../context/host.ts';
import { UserError } from '../system/errors.ts';
import { writeAtomically } from '../system/files.ts';
import { fieldsOf } from '../system/git.ts';
import { parseJsonFile } from '../system/json.ts';
import { shownPath } from '../system/paths.ts';
import { recordOf } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';
import { openRepository, type Repository } from './repository.ts';

const WANTED =
  /(^|\/)((CLAUDE|AGENTS|REVIEW)\.md|\.claude\/((agents|rules|skills)(\/.+)?|settings\.json))$|(^|\/)\.claude$/;
const SETTINGS = /(^|\/)\.claude\/settings\.json$/;
const MAX_FILES = 5000;
const MAX_ROUNDS = 10;

interface Entry {
  readonly blob: string;
  readonly isLink: boolean;
}

/** Copies the commit's configuration into Deputy's home, where a resume finds it too. Gives the folders to read. */
export async function configFrom(workspace: Workspace, host: Host, ref: string): Promise<Overrides['configFolders']> {
  const repository = await openRepository(workspace, host, workspace.root);
  const commit = await repository.commit(ref);
  const copy = join(workspace.projectStore, 'config', commit);
  for (const [file, text] of await configFiles(repository, commit)) {
    const content = SETTINGS.test(file) ? limitsIn(`${ref}:${file}`, text) : text;
    if (!existsSync(join(copy, file))) writeAtomically(join(copy, file), content, 0o600);
  }
  const names = shownPath(repository.top, workspace.root)
    .split('/')
    .filter((name) => name !== '.');
  return [copy, ...names.map((_, index) => join(copy, ...names.slice(0, index + 1)))].reverse();
}

/** The configuration files by path, with what they import. Links are followed within the commit. */
async function configFiles(repository: Repository, commit: string): Promise<Map<string, string>> {
  const tree = new Map<string, Entry>();
  for (const row of fieldsOf(await repository.git(['ls-tree', '-r', '-z', '--full-tree', commit]))) {
    const [, mode, blob = '', file = ''] = /^(\d+) blob (\w+)\t(.*)$/s.exec(row) ?? [];
    if (mode && !/(^|[/\\])\.\.([/\\]|$)/.test(file)) tree.set(file, { blob, isLink: mode === '120000' });
  }
  const files = new Map<string, string>();
  /** Each is the path in the copy, and the path in the commit that it is read from. */
  let due = [...tree.keys()].filter((file) => WANTED.test(file)).map((file) => ({ file, from: file }));
  for (let round = 0; round < MAX_ROUNDS && due.length > 0; round++) {
    if (files.size + due.length > MAX_FILES) throw new UserError(`--config-from takes at most ${MAX_FILES} files.`);
    const textOf = await repository.blobs(due.flatMap(({ from }) => tree.get(from)?.blob ?? []));
    due = due.flatMap(({ file, from }) => {
      const { blob = '', isLink } = tree.get(from) ?? {};
      const text = textOf(blob);
      if (typeof text !== 'string' || files.has(file)) return [];
      if (isLink) {
        const target = posix.join(posix.dirname(from), text).replace(/\/$/, '');
        const below = [...tree.keys()].filter((each) => each === target || each.startsWith(`${target}/`));
        return below
          .map((each) => ({ file: file + each.slice(target.length), from: each }))
          .filter((each) => WANTED.test(each.file) || each.file === file);
      }
      files.set(file, text);
      const imports = Array.from(text.matchAll(/(?<=^|[\s(])@(\S{1,500})/g), ([, path = '']) =>
        posix.join(posix.dirname(file), path.replace(/#.*|[.,;:!?)]+$/, '')),
      );
      return imports
        .filter((each) => tree.has(each) && !/(^|\/)\.(claude\/settings.*|mcp\.json)$/.test(each))
        .map((each) => ({ file: each, from: each }));
    });
  }
  return files;
}

/** Of a settings file, only its agents and limits. Its hooks would run the pull request's own scripts. */
function limitsIn(name: string, text: string): string {
  const { data, problem } = parseJsonFile(name, text);
  if (problem) throw new UserError(`${name}:${problem.line}: ${problem.message}. Fix the JSON.`);
  const { deny, ask } = recordOf(data.permissions);
  return JSON.stringify({ permissions: { deny, ask }, namedSubagents: data.namedSubagents });
}
