// Journals what a call changes besides the file that it reports, so that Review and Revert cover that too.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { ToolResult } from '../../../protocol/events.ts';
import { policyOf } from '../../approval/policy.ts';
import type { RunContext } from '../../context/run-context.ts';
import type { Access } from '../../permissions/access.ts';
import { isInAny, resolveLinks } from '../../system/paths.ts';

export async function withChangesRecorded(
  context: RunContext,
  access: Access,
  run: () => Promise<ToolResult>,
): Promise<ToolResult> {
  const { named, mayChangeMore } = await writesOf(context, access);
  if (named.length === 0 && !mayChangeMore) return run();
  const { watchFiles } = await import('../../worktrees/watch.ts');
  // In a worktree, git finds the rest when the run ends.
  const changes = await watchFiles(context, named, mayChangeMore && !context.worktree);
  const record = async (): Promise<void> => {
    const { files, folders, missed } = await changes();
    if (files.length + folders.length + missed.length > 0)
      context.record({ type: 'files_changed', files, folders, missed });
  };
  const jobs = context.jobs.count(context.id);
  try {
    return await run();
  } finally {
    // A background job may write until the run ends.
    if (context.jobs.count(context.id) > jobs) context.onEnd(record);
    else await record();
  }
}

async function writesOf(context: RunContext, access: Access): Promise<{ named: string[]; mayChangeMore: boolean }> {
  if (access.kind === 'shell') {
    const { commandWrites } = await import('../../permissions/shell/decide.ts');
    const policy = policyOf(context);
    const { paths, mayChangeMore } = commandWrites(access.command, policy);
    // `rm` removes a link itself, and a redirect writes through it.
    const named = paths.flatMap((path) => [join(resolveLinks(dirname(path)), basename(path)), resolveLinks(path)]);
    // Devices and scratch files are not the user's work.
    const folders = [...policy.folders, context.worktree?.path ?? context.workspace.home];
    return { named: named.filter((path) => isInAny(folders, path)), mayChangeMore };
  }
  // A file tool reports its file itself, but not the folders that it makes for it.
  const makesFolder = access.kind === 'write' && !existsSync(dirname(access.path));
  return { named: makesFolder ? [resolveLinks(dirname(access.path))] : [], mayChangeMore: false };
}
