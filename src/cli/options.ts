import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Config } from '../core/config/index.ts';
import { locateWorkspace, type Workspace } from '../core/system/workspace.ts';
import { PERMISSION_MODES, type PermissionMode } from '../protocol/choices.ts';
import type { Severity } from '../protocol/findings.ts';
import { SEVERITIES } from '../protocol/findings.ts';

export interface ProjectOptions {
  readonly agents?: string;
  readonly allowedTools?: string[];
  readonly disallowedTools?: string[];
  readonly projectConfig?: boolean;
  readonly trust?: boolean;
  /** What `--config-from` has copied. */
  readonly configFolders?: readonly string[];
  readonly batch?: boolean;
}

export interface RunOptions extends ProjectOptions {
  readonly model?: string;
  readonly permissionMode?: PermissionMode;
  readonly maxTurns?: number;
  readonly maxBudgetUsd?: number;
  readonly maxConcurrency?: number;
  readonly switchServer?: boolean;
  readonly json?: boolean;
}

/** The options of every command that runs agents. */
export function withRunOptions(command: Command): Command {
  const mode = new Option('--permission-mode <mode>', 'what runs without asking').choices([
    ...PERMISSION_MODES,
    'manual',
  ]);
  const checked = mode.parseArg;
  return command
    .option('--agents <json>', 'more agents: {"name": {"description": ..., "prompt": ...}}')
    .option('--model <model>', 'sonnet, opus, haiku, fable, a full id, or NAME/ID for a named provider')
    .addOption(mode.argParser((value) => checked?.(value === 'manual' ? 'default' : value, '')))
    .option('--allowed-tools <rules>', 'pre-approve calls, such as "Edit,Bash(npm test:*)"', collect)
    .option('--disallowed-tools <rules>', 'refuse calls, for every agent', collect)
    .option('--max-turns <n>', 'stop with a partial result after this many requests', wholeNumber)
    .option('--max-budget-usd <n>', 'pause at this cost, subagents included (default: 10)', amount)
    .option('--max-concurrency <n>', 'subagents that work at the same time (default: 16)', wholeNumber)
    .addOption(new Option('--trust', "use the project's hooks, servers and allow rules").conflicts('projectConfig'))
    .option('--no-project-config', "ignore the project's settings, servers and agents")
    .option('--json', 'print the result as JSON');
}

export interface VerdictOptions {
  readonly failOn?: Severity;
  readonly sarif?: boolean;
  readonly json?: boolean;
}

export function withVerdictOptions(command: Command): Command {
  return command
    .addOption(new Option('--fail-on <severity>', 'exit with 1 on a finding this severe or worse').choices(SEVERITIES))
    .addOption(new Option('--sarif', "print a review's result as SARIF").conflicts('json'));
}

export function batchOption(): Option {
  return new Option('--batch', 'send the requests in batches: half the price, and up to a day for each');
}

export function workspaceOf(options: ProjectOptions = {}): Workspace {
  const workspace = locateWorkspace([process.cwd()], process.env, {
    agents: options.agents,
    allow: options.allowedTools ?? [],
    deny: options.disallowedTools ?? [],
    projectConfig: !options.configFolders && (options.projectConfig ?? true),
    configFolders: options.configFolders,
    batch: options.batch,
  });
  return { ...workspace, trustedFolders: options.trust ? workspace.folders : [] };
}

/** Loads the readers only for the commands that need them. */
export async function configOf(options?: ProjectOptions): Promise<Config> {
  return (await import('../core/config/index.ts')).readConfig(workspaceOf(options));
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(value: string): number {
  if (!/^[1-9]\d*$/.test(value)) throw new InvalidArgumentError('Give a whole number of 1 or more.');
  return Number(value);
}

function amount(value: string): number {
  const number = Number(value);
  if (!(number > 0 && Number.isFinite(number))) throw new InvalidArgumentError('Give a number above 0, such as 2.5.');
  return number;
}
