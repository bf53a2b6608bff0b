import type { ToolResult } from '../../../protocol/events.ts';
import { hasEnded, type RunSummary } from '../../../protocol/summary.ts';
import { UserError } from '../../errors.ts';
import { waitFor } from '../children.ts';
import { reportOf, undelivered } from '../report.ts';
import type { Run } from '../run.ts';

/** A child's report as a tool result, or word that the child works in the background and will report by message. */
export async function join(run: Run, childId: string): Promise<ToolResult> {
  run.joined.add(childId);
  try {
    await waitFor(run, childId, (child) => child.background);
  } finally {
    run.joined.delete(childId);
  }
  const child = run.shared.log.run(childId);
  const name = `${child.agent} (id ${child.id})`;
  if (!hasEnded(child.status)) {
    return { content: `${name} works in the background. Its report will come as a message: do not poll or repeat it.` };
  }
  const delivers = undelivered(run.shared, child);
  if (!delivers) return { content: `${name} has ended. Its report is in a separate message.` };
  return { content: reportOf(run.shared, child), isError: child.status === 'failed', delivers };
}

/** A run commands only its own children. A name will do where only one child has it. */
export function ownChild(run: Run, idOrName: string): RunSummary {
  const { children } = run;
  const [child, second] = children.filter(({ id, agent }) => id === idOrName || agent === idOrName);
  if (child && !second) return child;
  const ids = children.slice(-20).map(({ id, agent }) => `${id} (${agent})`);
  throw new UserError(`Give the id of one of your agents: ${ids.join(', ') || 'you have started none'}.`);
}
