import type { WorktreeState } from '../../protocol/events.ts';

const MAX_NAMED = 50;

/** What the parent is told of a run's worktree. */
export function describeChanges({ ownerId, path, branch, changedFiles }: WorktreeState): string {
  if (!changedFiles) return `It worked in the worktree ${path} (branch ${branch}), which another run still uses.`;
  if (changedFiles.length === 0) return 'It changed no files, so its worktree was removed.';
  const more = changedFiles.length - MAX_NAMED;
  return [
    `It changed these files in the worktree ${path} (branch ${branch}):`,
    ...changedFiles.slice(0, MAX_NAMED).map((file) => `- ${file}`),
    ...(more > 0 ? [`- and ${more} more`] : []),
    "The user's checkout is unchanged. The user reviews and applies the work, with Apply in the editor or " +
      `\`deputy worktree apply ${ownerId}\`. Do not merge the branch or copy the files.`,
  ].join('\n');
}
