// A git command that only reads can still print files that no argument names, or run a program that the repository
// names. So git is asked about both first.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { RunContext } from '../context/run-context.ts';
import type { Access } from '../permissions/access.ts';
import { type GitCall, type GitFacts, namingArgs, revisionsOf } from '../permissions/shell/git.ts';
import { messageOf } from '../system/errors.ts';
import { fieldsOf, type GitOptions, gitAt, programsAt } from '../system/git.ts';
import { isInAny } from '../system/paths.ts';
import { policyOf } from './policy.ts';

const TIMEOUT_MS = 10_000;
const MAX_CALLS = 50;
const EMPTY_TREE =
  /^(4b825dc642cb6eb9a060e54bf8d69288fbee4904|6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321)$/;

interface Finding {
  readonly files: GitFacts['files'];
  readonly doubt?: string;
}

export async function revealedByGit(access: Access, context: RunContext): Promise<GitFacts | undefined> {
  if (access.kind !== 'shell') return undefined;
  const { readingGitCalls } = await import('../permissions/shell/decide.ts');
  const policy = policyOf(context);
  const calls = readingGitCalls(access.command, policy);
  const { env } = context.config().settings();
  const options = { ...context.workspace, env, signal: context.signal, timeoutMs: TIMEOUT_MS };
  const find = async (call: GitCall): Promise<Finding> => {
    const { dir } = call;
    if (calls.length > MAX_CALLS) return { files: [undefined], doubt: 'The line has too many git commands to check.' };
    // Git is not started in a folder that the user has yet to approve.
    if (dir && (isInAny(policy.folders, dir) || isInAny(policy.readable(), dir)) && existsSync(dir)) {
      return inspect(call, dir, options).catch((error: unknown) => ({ files: [undefined], doubt: messageOf(error) }));
    }
    return { files: [], doubt: 'It works outside the folders of the workspace.' };
  };
  const files = new Set<string | undefined>();
  const doubts = new Map<string, string>();
  for (const call of calls) {
    const found = await find(call);
    for (const file of found.files) files.add(file);
    if (found.doubt) doubts.set(call.text, found.doubt);
  }
  return { files: [...files], doubts };
}

async function inspect(call: GitCall, dir: string, options: GitOptions): Promise<Finding> {
  const git = gitAt('git', dir, options);
  const ask = async (args: readonly string[], input?: string): Promise<string> => {
    const { exitCode, stdout } = await git(args, input);
    if (exitCode === null) throw new Error('Git took too long to say which files it would print.');
    return stdout.toString();
  };
  const [naming, revisions] = [namingArgs(call), revisionsOf(call)];
  const [[program], up, names, objects] = await Promise.all([
    programsAt('git', dir, options),
    naming || revisions.length > 0 ? ask(['rev-parse', '--show-cdup']) : '',
    naming ? ask(naming) : '',
    objectsAmong(revisions, ask),
  ]);
  const top = resolve(dir, up.trim());
  const printed = fieldsOf(names).flatMap((name) =>
    // A search in a revision puts that revision, and perhaps a folder, before each name.
    call.subcommand === 'grep' ? [name, name.replace(/^[^:]*:/, '').replace(':', '/')] : [name.replace(/^.*\n/s, '')],
  );
  const named = objects.flatMap(({ path }) =>
    path === undefined ? [] : resolve(/^\.\.?\//.test(path) ? dir : top, path),
  );
  const files = [...printed.map((name) => resolve(top, name)), ...named];
  // Git names the files of a compared tree from that tree, and not from the top.
  const nameless = objects.find(
    ({ path, isTree }) => path === undefined || (isTree && path && call.subcommand === 'diff'),
  );
  if (nameless) {
    const doubt = `Which files ${nameless.word} holds is not known. Name a commit and a path, as in HEAD:src/main.js.`;
    return { files: [...files, undefined], doubt };
  }
  return {
    files,
    doubt: program && `Git would run the program in ${program.key}, and that repository is not trusted.`,
  };
}

/** The words that name a blob or a tree, with its path where the word gives it. */
async function objectsAmong(
  words: readonly string[],
  ask: (args: readonly string[], input: string) => Promise<string>,
): Promise<{ word: string; path?: string; isTree: boolean }[]> {
  const candidates = words.filter((word) => word && !word.includes('\n') && !EMPTY_TREE.test(word));
  if (candidates.length === 0) return [];
  const parts = candidates.map((word) => {
    const [, revision = word, path] = /^((?:[^:{]|\{[^}]*\})*):(?:[0-3]:)?(.*)$/.exec(word) ?? [];
    return { word, revision: revision.replace(/\^\{tree\}$/, ''), path };
  });
  const input = parts.map(({ word, revision }) => `${word}^{}\n${word}\n${revision}^{commit}\n`).join('');
  const types = (await ask(['cat-file', '--batch-check=%(objecttype)'], input)).split('\n');
  return parts.flatMap(({ word, revision, path = '' }, index) => {
    const [peeled, plain, start] = types.slice(index * 3);
    const type = [peeled, plain].find((each) => each === 'blob' || each === 'tree');
    // With no revision, the path is in the index.
    const isNamed = start === 'commit' || revision === '';
    return type ? [{ word, path: isNamed ? path : undefined, isTree: type === 'tree' }] : [];
  });
}
