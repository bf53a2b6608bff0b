import { memorySection } from './memory.ts';
import type { RunContext } from './run-context.ts';
import { skillSections } from './skills.ts';
import subagentGuidance from './subagent.md';

const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = { darwin: 'macOS', linux: 'Linux', win32: 'Windows' };

/** `shared` is the same for sibling runs of one agent, so that they share a cached prefix. */
export function systemPrompt(context: RunContext, tools: readonly string[]): { shared: string; environment: string } {
  return { shared: sharedPrompt(context, tools), environment: environment(context) };
}

export function sharedPrompt(
  context: Pick<RunContext, 'agent' | 'config' | 'instructions' | 'isSubagent'>,
  tools: readonly string[],
): string {
  const agent = context.agent();
  const parts = [
    agent.prompt,
    context.isSubagent && subagentGuidance,
    context.instructions()?.atStart(),
    ...skillSections(context.config(), agent, tools.includes('Skill')),
    memorySection(context.config(), agent),
  ];
  return parts.flatMap((part) => (part ? [part.trim()] : [])).join('\n\n');
}

function environment({ cwd, worktree, workspace }: RunContext): string {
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
