import type { StartCommand } from '../../protocol/commands.ts';
import type { Finding } from '../../protocol/findings.ts';
import { findAgent } from '../config/agents/discover.ts';
import type { Config } from '../config/config.ts';
import type { Host } from '../context/host.ts';
import { visibility } from '../permissions/visibility.ts';
import { subagentModel } from '../runs/tree/identity.ts';
import { UserError } from '../system/errors.ts';
import { sha256 } from '../system/text.ts';
import { dismissals } from '../tools/findings/dismissed.ts';
import { linesOf } from '../tools/findings/lines.ts';
import { earlierFindings } from './earlier.ts';
import type { Excerpt } from './excerpt.ts';
import { gather, intentOf, nothingToReview, subjectOf, type Target } from './gather.ts';
import { type Item, roomForRows, sizeOf, splitIntoParts } from './parts.ts';
import { launchesOf, listed, type Plan, sizeBesidePart, verifierOf } from './plan.ts';
import { type Diagnostic, pointersOf } from './pointers.ts';
import { rulesOf } from './rules.ts';
import type { Skipped, Sources } from './source.ts';
import { noRoomIn, type Reviewer, reviewerOf, roomOf, typicalCost } from './window.ts';

export interface ReviewRequest {
  readonly target: Target;
  readonly agents: readonly string[];
  readonly model?: string;
  /** What the user wants looked at most. */
  readonly focus?: string;
  readonly deep?: boolean;
  /** Takes over what `rememberReview` kept of files that have not changed. */
  readonly incremental?: boolean;
  /** The editor's errors and warnings for a file, if it reads as `text` there. */
  readonly diagnostics?: (path: string, text: string) => readonly Diagnostic[];
}

export interface Review {
  /** Starts it. One reviewer with one part is an ordinary run, so a plain review can be one request. */
  readonly command: StartCommand & { readonly title: string };
  readonly excerpts: readonly Excerpt[];
  readonly skipped: readonly Skipped[];
  /** Rules that could not be read. */
  readonly warnings: readonly string[];
  /** The files that are not read again. */
  readonly unchanged: readonly string[];
  /** What each file's findings are remembered under. */
  readonly keys: ReadonlyMap<string, string>;
  /** With one request for each run. `costUsd` is null when a price is unknown. */
  readonly estimate: { readonly runs: number; readonly costUsd: number | null };
}

const MAX_RUNS = 1000;
/** In bytes. A piece of less code than this tells a reviewer nothing. */
const MIN_ROWS_ROOM = 400;
const CANDIDATE_SHARE = 0.25;

export async function prepareReview(config: Config, host: Host, request: ReviewRequest): Promise<Review> {
  const { workspace } = config;
  const { target, model, focus, deep = false } = request;
  const agents = [...new Set(request.agents)].map((name) => findAgent(config, name));
  const tests = agents.map((agent) => visibility(config, agent));
  const sources: Sources = { workspace, host, visible: (path) => tests.every((test) => test(path)) };
  const gathered = await gather(sources, target);
  if (gathered.excerpts.length === 0) throw nothingToReview(workspace, target, gathered.skipped);

  const provider = await host.provider();
  const reviewers: Reviewer[] = [];
  for (const agent of agents) {
    const { name } = subagentModel(config, agent, { model }, undefined);
    await provider.inspect?.(name);
    reviewers.push(reviewerOf(config, agent, { ...provider.model(name), isBatched: workspace.overrides.batch }));
  }
  const tightest = reviewers.reduce((a, b) => (roomOf(b) < roomOf(a) ? b : a));
  const intent = intentOf(focus, gathered.commits, roomOf(tightest));
  const free = roomOf(tightest) - sizeBesidePart({ kind: target.kind, intent }, deep);
  const candidateRoom = deep ? Math.floor(free * CANDIDATE_SHARE) : undefined;
  const room = free - (candidateRoom ?? 0);

  const warnings = new Set<string>();
  const ruled = agents.find(({ omitClaudeMd }) => !omitClaudeMd) ?? tightest.agent;
  const rules = rulesOf(config, ruled, workspace.root, (text) => warnings.add(text));
  const pointers = await pointersOf(sources, gathered.excerpts, request.diagnostics);
  const all = gathered.excerpts.map((excerpt) => ({
    excerpt,
    rules: rules.forFile(excerpt.file),
    pointers: pointers(excerpt),
  }));
  const { items, tooWide } = thoseThatFit(all, room, tightest);
  const skipped = [...gathered.skipped, ...tooWide];
  if (items.length === 0) throw nothingToReview(workspace, target, skipped);

  const readers = reviewers.map((each) => [each.agent.hash, each.model.id]);
  const setUp = sha256(
    JSON.stringify([provider.record.id, readers, deep, focus, rules.general, config.settings().hooks]),
  );
  const keys = new Map(
    items.map(({ excerpt, rules: own }) => [excerpt.file, sha256(JSON.stringify([setUp, own, excerpt]))]),
  );
  const known = request.incremental ? earlierFindings(workspace) : undefined;
  const earlierOf = ({ excerpt }: Item): readonly Finding[] | undefined => known?.get(keys.get(excerpt.file) ?? '');
  const unchanged = items.filter(earlierOf);

  const plan: Plan = {
    kind: target.kind,
    agents: agents.map(({ name }) => name),
    parts: splitIntoParts(
      items.filter((item) => !earlierOf(item)),
      room,
    ),
    intent,
    model,
    candidateRoom,
    earlier: takenOver(config, unchanged, earlierOf),
  };
  const excerpts = items.map(({ excerpt }) => excerpt);
  return {
    command: commandOf(plan, `${deep ? 'Deep review of' : 'Review'} ${subjectOf(workspace, target, excerpts)}`),
    excerpts,
    skipped,
    warnings: [...warnings],
    unchanged: unchanged.map(({ excerpt }) => excerpt.file),
    keys,
    estimate: estimateOf(plan, reviewers),
  };
}

function thoseThatFit(all: readonly Item[], room: number, reviewer: Reviewer): { items: Item[]; tooWide: Skipped[] } {
  const reason = `has a line that is too long for the context of ${reviewer.model.id}. Format it, or pick another model.`;
  const items: Item[] = [];
  const tooWide: Skipped[] = [];
  for (const item of all) {
    const most = roomForRows(item, room);
    if (most < MIN_ROWS_ROOM) throw noRoomIn(reviewer);
    if (item.excerpt.rows.every((row) => sizeOf([row]) <= most)) items.push(item);
    else tooWide.push({ file: item.excerpt.file, reason });
  }
  return { items, tooWide };
}

function takenOver(
  { workspace }: Config,
  unchanged: readonly Item[],
  earlierOf: (item: Item) => readonly Finding[] | undefined,
): Plan['earlier'] {
  if (unchanged.length === 0) return undefined;
  const isDismissed = dismissals(workspace);
  const findings = unchanged.flatMap((item) => {
    const lines = linesOf(item.excerpt.text);
    return (earlierOf(item) ?? []).filter((finding) => !isDismissed(finding, lines));
  });
  const files = listed(unchanged.map(({ excerpt }) => excerpt.file));
  return { findings, remarks: `Unchanged since an earlier review, whose findings are kept: ${files}.` };
}

function commandOf(plan: Plan, title: string): Review['command'] {
  const [only, ...more] = launchesOf(plan);
  return only && more.length === 0 && !plan.earlier
    ? { type: 'launch', ...only, title }
    : { type: 'orchestrate', kind: 'review', name: 'review', title, plan, model: plan.model };
}

function estimateOf(plan: Plan, reviewers: readonly Reviewer[]): Review['estimate'] {
  const verifiers = plan.candidateRoom === undefined ? [] : plan.parts.map((_, part) => verifierOf(plan, part, []));
  const launches = [...launchesOf(plan), ...verifiers];
  if (launches.length > MAX_RUNS) {
    throw new UserError(
      `This review would take ${launches.length} runs, and ${MAX_RUNS} is the most. Name the parts that matter, or pick a model with more context.`,
    );
  }
  const costs = launches.flatMap(({ agent, task }) =>
    reviewers.filter((each) => each.agent.name === agent).map((each) => typicalCost(each, task.length)),
  );
  return {
    runs: launches.length,
    costUsd: costs.reduce((sum, cost) => (sum === null || cost === null ? null : sum + cost), 0),
  };
}
