import type { RunEvent } from '../protocol/events.ts';
import { formatDuration, headline, subjectOf } from '../protocol/format.ts';
import type { RunTree } from '../protocol/tree.ts';
import { type Block, textOf } from '../protocol/wire.ts';
import { spendLine } from './print.ts';
import { asideOf } from './progress.ts';

const RESULT_LINES = 6;

/** One line for the run, and one for each descendant. */
export function treeLines(run: RunTree, indent = ''): string[] {
  const line = `${indent}${run.id}  ${run.status.padEnd(9)}  ${run.agent}  ${headline(run.title, 50)}`;
  return [
    `${line}  (${formatDuration(run.activeMs)} · ${spendLine(run)})`,
    ...run.children.flatMap((child) => treeLines(child, `${indent}  `)),
  ];
}

export function transcriptText(run: RunTree, events: readonly RunEvent[]): string {
  const model = run.model ? [`Model: ${run.model} (from: ${run.modelSource})`] : [];
  const ending = [run.status, run.reason, run.caveat].filter(Boolean).join(': ');
  return [...treeLines(run), ...model, ...events.flatMap(linesOf), `\n[${ending}]`].join('\n');
}

function linesOf(event: RunEvent): string[] {
  switch (event.type) {
    case 'message':
      return [`\n[${event.from}]`, textOf(event.content)];
    case 'reply':
      return [
        `\n[model${event.discarded ? `, not used: ${event.stopReason}` : ''}]`,
        ...event.content.flatMap(blockLines),
      ];
    case 'tool_result': {
      const lines = textOf(event.content).split('\n');
      const shown = event.product || event.delivers ? lines : lines.slice(0, RESULT_LINES);
      const more = lines.length > shown.length ? [`… ${lines.length - shown.length} more lines`] : [];
      return [...shown, ...more].map((line) => `  ${event.isError ? '!' : '|'} ${line}`);
    }
    case 'outcome':
      return event.result && event.findings ? [event.result] : [];
    default:
      return asideOf(event).map((line) => `(${line})`);
  }
}

function blockLines(block: Block): string[] {
  if (block.type === 'text') return [block.text];
  return block.type === 'tool_use' ? [`> ${block.name} ${subjectOf(block.input)}`] : [];
}
