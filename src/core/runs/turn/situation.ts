// What the model is told of where it starts: the state of git, its worktree and sandbox, and whether it can ask.
import { sandboxOf } from '../../approval/sandbox.ts';
import type { RunContext } from '../../context/run-context.ts';
import { tryGit, unbound } from '../../system/git.ts';
import { repositoryTop, slashed } from '../../system/paths.ts';
import { clip } from '../../system/text.ts';
import type { Tool } from '../../tools/tool.ts';

const MAX_STATUS_LINES = 15;
const MAX_DEPENDENCIES = 10;
/** A repository that is slower than this goes without its status. */
const STATUS_TIMEOUT_MS = 2000;
const NEEDS_APPROVAL = /^(Bash|Edit|Write|NotebookEdit|WebFetch|WebSearch|mcp__.*)$/;

export async function situationOf(context: RunContext, tools: readonly Tool[]): Promise<string[]> {
  const has = (names: RegExp): boolean => tools.some(({ name }) => names.test(name));
  const mode = context.mode();
  const isAlone = mode === 'dontAsk' || (!context.canAsk() && (mode === 'default' || mode === 'acceptEdits'));
  const hasBash = has(/^Bash$/);
  const lines = [
    hasBash && context.worktree && (await worktreeContents(context)),
    hasBash && (await sandboxOf(context))?.describe(context),
    isAlone &&
      has(NEEDS_APPROVAL) &&
      'Nobody can approve anything at present, so a call that needs approval is refused.',
    // An agent that only reads starts without waiting for git.
    has(/^(Bash|Edit|Write)$/) && (await gitStatus(context)),
  ];
  return lines.filter((line) => typeof line === 'string');
}

async function worktreeContents(context: RunContext): Promise<string> {
  const { dependenciesOf } = await import('../../approval/worktree-commands.ts');
  const { symlinkDirectories } = context.config().settings().worktree;
  const ready = [...new Set([...(await dependenciesOf(context)).map(slashed), ...symlinkDirectories])];
  const present = ready.length > 0 ? ` These are ready to use: ${ready.slice(0, MAX_DEPENDENCIES).join(', ')}.` : '';
  return `Your changes are collected when you finish, so do not commit.${present} Other files that git ignores, such as build output, are not here.`;
}

async function gitStatus(context: RunContext): Promise<string | undefined> {
  const { cwd, host, workspace, signal, worktree } = context;
  if (worktree && context.checkingOut) return statusText(worktree.branch, []);
  if (!repositoryTop(cwd)) return undefined;
  const options = { ...workspace, env: unbound(workspace.env), signal, timeoutMs: STATUS_TIMEOUT_MS };
  const args = ['-c', 'color.status=false', 'status', '--short', '--branch', '--untracked-files=normal'];
  const status = await host
    .git()
    .then(({ path }) => tryGit(path, cwd, args, options))
    .catch(() => undefined);
  if (status?.exitCode !== 0) return undefined;
  const [branch = '', ...files] = status.stdout.toString().trimEnd().split('\n');
  return statusText(branch.replace(/^## /, ''), files);
}

function statusText(branch: string, files: readonly string[]): string {
  const more = files.length - MAX_STATUS_LINES;
  return [
    `Git branch: ${branch}`,
    `Git status at the start:${files.length === 0 ? ' clean' : ''}`,
    ...files.slice(0, MAX_STATUS_LINES).map((line) => clip(line, 200)),
    ...(more > 0 ? [`and ${more} more`] : []),
  ].join('\n');
}
