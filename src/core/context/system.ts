import type { RunScope } from '../scope.ts';
import { startingInstructions } from './instructions.ts';
import { recall } from './memory.ts';
import { skillSections } from './skills.ts';
import subagentGuidance from './subagent.md';

const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = { darwin: 'macOS', linux: 'Linux', win32: 'Windows' };

/** `shared` is the same for sibling runs of one agent, so that they share a cached prefix. */
export async function systemPrompt(
  run: RunScope,
  tools: readonly string[],
): Promise<{ shared: string; environment: string }> {
  const agent = run.agent();
  const parts = [
    agent.prompt,
    run.isSubagent && subagentGuidance,
    startingInstructions(run),
    ...skillSections(run.workspace, agent, tools.includes('Skill')),
    recall(run.workspace, agent),
  ];
  return { shared: parts.flatMap((part) => (part ? [part.trim()] : [])).join('\n\n'), environment: environment(run) };
}

function environment({ cwd, worktree, workspace }: RunScope): string {
  const others = worktree ? [] : workspace.folders.slice(1);
  return [
    `Working folder: ${cwd}`,
    worktree &&
      `It is in a git worktree of your own. Change files only there, even where the task names ${workspace.root}.`,
    others.length > 0 && `Other open folders: ${others.join(', ')}`,
    `System: ${SYSTEMS[process.platform] ?? process.platform}`,
    `Date: ${today()}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** The local date. Intl would take milliseconds to load. */
function today(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
