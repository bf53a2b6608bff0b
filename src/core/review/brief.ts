// A reviewer that is mentioned, delegated to or a workflow's step has only a task. This gives it the changes and rules.
import type { RunContext } from '../context/run-context.ts';
import type { Model } from '../model/provider.ts';
import { visibility } from '../permissions/visibility.ts';
import { UserError } from '../system/errors.ts';
import { readRecord } from '../worktrees/records.ts';
import type { Changes } from './changes.ts';
import { gather, intentOf, type Material } from './gather.ts';
import { type Item, roomForRows, sizeOf, splitIntoParts, within } from './parts.ts';
import { instructionsOf } from './plan.ts';
import { pointersOf } from './pointers.ts';
import brief from './prompts/brief.md';
import { isTrunk, openRepository } from './repository.ts';
import { rulesOf } from './rules.ts';
import { type Sources, skippedText } from './source.ts';
import { reviewerOf, roomOf } from './window.ts';

/** In bytes. Nobody chose this code, so it gets less room than in a review that the user starts. */
const MAX_ROOM = 60_000;
const NAMES_SHARE = 0.1;

export async function briefReviewer(context: RunContext, model: Model): Promise<void> {
  await context.checkingOut;
  const { cwd, host } = context;
  const [config, agent, task] = [context.config(), context.agent(), context.task()];
  const warn = (text: string): void => context.record({ type: 'notice', level: 'warning', text });
  const sources: Sources = {
    workspace: { ...context.workspace, root: cwd },
    host,
    visible: visibility(config, agent, cwd),
  };
  const rules = rulesOf(config, agent, cwd, warn);
  const material = await presentChanges(context, sources).catch((error: unknown) => {
    if (error instanceof UserError) return error;
    throw error;
  });
  if (material instanceof UserError || material.excerpts.length + material.skipped.length === 0) {
    const why =
      material instanceof UserError ? `could not list the changes. ${material.message}` : 'sees no changes in git.';
    context.addNote([`Deputy ${why} Read the code that your task names.`, ...rules.forFile('.')].join('\n\n'));
    return;
  }

  const whole = Math.min(MAX_ROOM, roomOf(reviewerOf(config, agent, model)) - sizeOf([task]));
  const head = `${brief}\n${instructionsOf({ kind: 'changes', intent: intentOf(undefined, material.commits, whole) }, false)}`;
  const room = whole * (1 - NAMES_SHARE) - sizeOf([head]);
  // The files that the task names come first, in case not all fit.
  const excerpts = material.excerpts.toSorted((a, b) => Number(task.includes(b.file)) - Number(task.includes(a.file)));
  const pointers = await pointersOf(sources, excerpts);
  const items = excerpts
    .map((excerpt): Item => ({ excerpt, rules: rules.forFile(excerpt.file), pointers: pointers(excerpt) }))
    .filter((item) => sizeOf(item.excerpt.rows) <= roomForRows(item, room));
  const [part] = splitIntoParts(items, room);

  const unshown = excerpts.map(({ file }) => file).filter((file) => !part?.files.includes(file));
  const names = within(unshown, whole * NAMES_SHARE);
  const rest = `${unshown.length} changed files did not fit. Read them, or report them as unchecked: ${names.join(', ')}`;
  context.addNote([head, part?.code, unshown.length > 0 && rest].filter(Boolean).join('\n'));
  if (unshown.length > 0)
    warn(`The changes in ${unshown.length} files did not fit in the reviewer's task. deputy review reads all.`);
  for (const file of material.skipped.slice(0, 10)) warn(`Not reviewed: ${skippedText(file)}`);
}

/** In a worktree, the work done there. Elsewhere the uncommitted changes, or if there are none the branch's. */
async function presentChanges({ cwd, workspace, worktree, host }: RunContext, sources: Sources): Promise<Material> {
  const changes = (of: Changes['of']): Promise<Material> =>
    gather(sources, { kind: 'changes', folder: cwd, of, paths: [cwd], unsaved: host.documents.unsavedPaths?.() ?? [] });
  const start = worktree?.branch ? readRecord(workspace, worktree.ownerId)?.base : undefined;
  const own = await changes(start ? { base: start } : 'uncommitted');
  if (start || own.excerpts.length > 0) return own;
  const repository = await openRepository(workspace, host, cwd);
  const base = (await repository.branches()).find(isTrunk);
  return base ? changes({ base }) : own;
}
