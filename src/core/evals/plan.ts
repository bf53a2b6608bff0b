// Decides what a suite will run, before anything is spent.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { AgentVersion, TestSetup } from '../../protocol/test-setup.ts';
import { activeAgents } from '../config/agents/discover.ts';
import type { Config } from '../config/config.ts';
import { namesMeant } from '../config/names.ts';
import { configUnder } from '../config/test-setup.ts';
import { type Feature, featuresOf } from '../config/trust.ts';
import { UserError } from '../system/errors.ts';
import { isMarkdown } from '../system/files.ts';
import type { Git } from '../system/git.ts';
import { isInside, resolveLinks, shownPath } from '../system/paths.ts';
import { compileGlob } from '../system/patterns.ts';
import { didYouMean, nearest } from '../system/spelling.ts';
import { clip, sha256 } from '../system/text.ts';
import { type Checkout, checkoutAt } from '../worktrees/checkout.ts';
import { isPrivate } from '../worktrees/create.ts';
import { refuseHugeSnapshot } from '../worktrees/plan.ts';
import { presentTree } from '../worktrees/trees.ts';
import type { CaseEntry, TestCase } from './cases.ts';
import { MAX_RUNS_OF_CASE } from './format.ts';

/** A conversation holds 1,000 runs, and an attempt may start subagents. */
const MAX_ATTEMPTS = 600;

/** One way of running every case: a row of the comparison. */
export interface Variant {
  readonly label: string;
  readonly model?: string;
  /** Reviews are deep ones. */
  readonly deep?: boolean;
  /** What the others are compared with. Its failures do not fail the suite. */
  readonly isBaseline?: boolean;
  readonly agents?: readonly AgentVersion[];
}

/** The project's files when the suite began. */
export interface Snapshot {
  readonly repository: string;
  readonly commit: string;
  readonly tree: string;
}

/** What a suite's run carries out. Its journal stores this. */
export interface Plan {
  readonly cases: readonly TestCase[];
  readonly variants: readonly Variant[];
  readonly threshold: number;
  readonly judgeModel: string;
  readonly concurrency: number;
  /** Absent outside git. */
  readonly snapshot?: Snapshot;
  /** Changes when any agent does, so that a resumed suite never mixes two versions. */
  readonly agentsHash: string;
  /** A description to rewrite, and the cases that its writer may see. */
  readonly improve?: {
    readonly agent: string;
    readonly file: string;
    readonly text: string;
    readonly training: readonly TestCase[];
  };
}

export interface SuiteOptions {
  readonly runs?: number;
  readonly threshold?: number;
  readonly against?: string;
  readonly models?: readonly string[];
  readonly deep?: boolean;
  readonly judgeModel?: string;
  readonly concurrency?: number;
  readonly maxTurns?: number;
}

export interface Selection {
  /** Globs, each for a case's name or for that of its folder. */
  readonly names?: readonly string[];
  readonly tags?: readonly string[];
  readonly agent?: string;
}

/** A faulty case may have lost its tags and its agent, so only its name leaves it out. */
export function selectCases(entries: readonly CaseEntry[], { names, tags, agent }: Selection): CaseEntry[] {
  const isNamed = names ? compileGlob(names) : () => true;
  const fits = (entry: CaseEntry): boolean =>
    (!tags || entry.tags.some((tag) => tags.includes(tag))) &&
    (!agent || namesMeant(agent, [entry.agent ?? '']).length > 0);
  const chosen = entries.filter(
    (entry) => [entry.name, basename(entry.folder)].some(isNamed) && (!entry.testCase || fits(entry)),
  );
  if (chosen.length > 0) return chosen;
  const known = entries.map(({ name }) => name);
  throw new UserError(
    `No case matches.${didYouMean(names?.[0] && nearest(names[0], known))} The cases are ${clip(known.join(', '), 500)}.`,
  );
}

/** Throws a UserError that names the file and line of each fault. */
export function soundCases(config: Config, entries: readonly CaseEntry[]): TestCase[] {
  const shown = (file: string): string => shownPath(config.workspace.root, file);
  const faults = entries.flatMap(({ faults }) =>
    faults.map(({ file, line, message }) => `${shown(file)}:${line}: ${message}`),
  );
  if (faults.length > 0) throw new UserError(['Nothing was run. Correct these first:', ...new Set(faults)].join('\n'));
  return entries.flatMap(({ testCase }) => testCase ?? []);
}

export async function planSuite(
  config: Config,
  git: Git,
  given: readonly TestCase[],
  options: SuiteOptions,
): Promise<Plan> {
  const { against, models = [], deep, threshold = 1, judgeModel = 'fast' } = options;
  // Attempts in a batch mostly wait, but each has a copy of the project.
  const { concurrency = config.workspace.overrides.batch ? 100 : 8 } = options;
  if ((options.runs ?? 0) > MAX_RUNS_OF_CASE)
    throw new UserError(`A case can run ${MAX_RUNS_OF_CASE} times. Give fewer --runs.`);
  const checkout = checkoutAt({ workspace: config.workspace, git }, config.workspace.root);
  const cases: TestCase[] = [];
  for (const each of given) {
    const commit =
      each.commit && (await commitOf(checkout, each.commit, shownPath(checkout.dir, join(each.folder, 'deputy.yaml'))));
    cases.push({ ...each, commit, runs: options.runs ?? each.runs, maxTurns: options.maxTurns ?? each.maxTurns });
  }
  if (deep && !cases.some(({ review }) => review)) throw new UserError('--deep needs a case with `review: true`.');

  const earlier =
    against === undefined
      ? []
      : [{ label: against, isBaseline: true, agents: await agentsAt(config, checkout, against, cases) }];
  const versions: Variant[] = [{ label: earlier.length > 0 ? 'now' : '' }, ...earlier];
  const variants = (models.length > 0 ? [...new Set(models)] : [undefined]).flatMap((model) =>
    (deep ? [false, true] : [undefined]).flatMap((isDeep) =>
      versions.map((version) => {
        const label = [model, deep && (isDeep ? 'deep' : 'plain'), version.label].filter(Boolean).join(', ');
        return { ...version, model, deep: isDeep, label };
      }),
    ),
  );
  const needsFiles = cases.some((each) => each.commit !== undefined || startsFromProject(each));
  const snapshot = needsFiles ? await snapshotOf(config, checkout) : undefined;
  const plan = {
    cases,
    variants,
    threshold,
    judgeModel,
    concurrency,
    snapshot,
    agentsHash: agentsHashOf(config, cases),
  };
  if (attemptsIn(plan) <= MAX_ATTEMPTS) return plan;
  throw new UserError(
    `That is ${attemptsIn(plan)} attempts, and a suite can make ${MAX_ATTEMPTS}. Use fewer --runs, or --shard.`,
  );
}

export function startsFromProject({ isPlain, commit, files, shouldTrigger }: TestCase): boolean {
  return !isPlain && commit === undefined && files === undefined && shouldTrigger === undefined;
}

export function attemptsIn({ cases, variants, improve }: Plan): number {
  const count = (some: readonly TestCase[]): number => some.reduce((sum, { runs }) => sum + runs, 0);
  return count(cases) * variants.length + count(improve?.training ?? []);
}

export function agentsHashOf(config: Config, cases: readonly TestCase[]): string {
  const agents = pluginsOf(cases).flatMap((plugin) => activeAgents(configUnder({ plugin }, config)));
  return sha256(agents.map(({ hash }) => hash).join());
}

/** What the suite runs beyond the project's own features: its commands, its plugin's hooks and earlier agents' hooks. */
export function featuresOfSuite(config: Config, { cases, variants }: Plan): Feature[] {
  const ofCases = cases.flatMap(({ graders, scaffoldScript: script }) => [
    ...graders.flatMap((grader) =>
      grader.type === 'command' ? { file: grader.file, kind: 'commands', label: grader.run } : [],
    ),
    ...(script
      ? [{ file: script, kind: 'a set-up script', label: 'all of it', detail: readFileSync(script, 'utf8') }]
      : []),
  ]);
  const setups = pluginsOf(cases).flatMap((plugin) => variants.map(({ agents }) => ({ plugin, agents })));
  const all = [...ofCases, ...setups.flatMap((setup) => featuresOf(configUnder(setup, config)))];
  const distinct = new Map(all.map((feature) => [JSON.stringify(feature), feature]));
  for (const feature of featuresOf(config)) distinct.delete(JSON.stringify(feature));
  return [...distinct.values()];
}

/** Undefined stands for the cases that belong to no plugin. */
function pluginsOf(cases: readonly TestCase[]): TestSetup['plugin'][] {
  return [...new Map(cases.map(({ setup: { plugin } }) => [plugin?.folder, plugin])).values()];
}

async function commitOf(checkout: Checkout, ref: string, origin: string): Promise<string> {
  const commit = await checkout.resolve(ref);
  if (commit) return commit;
  throw new UserError(
    `${origin} names "${ref}", which is no commit of a git repository here. Correct it, or fetch it.`,
  );
}

async function snapshotOf({ workspace, settings }: Config, checkout: Checkout): Promise<Snapshot | undefined> {
  const commit = await checkout.resolve('HEAD');
  const isIgnored = async (): Promise<boolean> =>
    (await checkout.attempt(['check-ignore', '--quiet', checkout.dir])).exitCode === 0;
  if (!commit || (await isIgnored())) return undefined;
  const repository = resolveLinks(await checkout.run(['rev-parse', '--show-toplevel']));
  await refuseHugeSnapshot(checkout.at(repository));
  const withhold = (path: string): boolean => isPrivate(workspace, settings(), repository, path);
  return { repository, commit, tree: await presentTree(checkout.at(repository), { withhold }) };
}

/** The agent files of the project, and of the suite's plugin, that were different at a commit. */
async function agentsAt(
  config: Config,
  checkout: Checkout,
  ref: string,
  cases: readonly TestCase[],
): Promise<AgentVersion[]> {
  const commit = await commitOf(checkout, ref, '--against');
  const top = checkout.at(resolveLinks(await checkout.run(['rev-parse', '--show-toplevel'])));
  const holders = [
    ...config.projectFolders.map((folder) => join(folder, '.claude')),
    ...cases.flatMap(({ setup }) => setup.plugin?.folder ?? []),
  ];
  const folders = [...new Set(holders.map((folder) => join(folder, 'agents')))].filter((folder) =>
    isInside(top.dir, folder),
  );
  if (folders.length === 0) return [];
  const [changed, untracked] = await Promise.all([
    top.list(['--literal-pathspecs', 'diff', '--name-only', '--no-renames', '-z', commit, '--', ...folders]),
    top.list(['--literal-pathspecs', 'ls-files', '--others', '-z', '--', ...folders]),
  ]);
  const versions: AgentVersion[] = [];
  for (const path of new Set([...changed, ...untracked].filter(isMarkdown))) {
    const { exitCode, stdout } = await top.attempt(['cat-file', 'blob', `${commit}:${path}`]);
    versions.push({ file: join(top.dir, path), text: exitCode === 0 ? stdout.toString() : undefined });
  }
  return versions;
}
