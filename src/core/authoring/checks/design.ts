// Hints on agents that run, but not as well or as safely as they could.

import type { Agent } from '../../config/agents/agent.ts';
import type { Definition } from '../../config/agents/definition.ts';
import { TOOL_NAMES } from '../../config/agents/tool-names.ts';
import { type Fix, type Problem, problem } from '../../config/problem.ts';
import { lineEndOf } from '../../system/text.ts';

const VAGUE_NAME = /^(my-?|new-?)?(agent|subagent|assistant|helper|worker|test|temp)-?\d*$/i;
const WRITERS = TOOL_NAMES.flatMap(({ name, writes }) => (writes ? name : []));

export function checkDesign(definition: Definition): Problem[] {
  const { name, nameSpan, values, used, frontmatter, text, agent } = definition;
  const problems = agent ? checkReach(definition, agent) : [];
  if (VAGUE_NAME.test(name)) {
    problems.push(
      problem('info', 'vague-name', nameSpan, 'A name that says what the agent does helps the model choose.'),
    );
  }
  const description = used.get('description');
  // Measured in bytes, which is fair to scripts such as Korean that use fewer, larger characters.
  if (description && values.description && Buffer.byteLength(values.description) < 20) {
    const message = 'The model chooses by the description. Say what the agent does and when to use it.';
    problems.push(problem('info', 'vague-description', description.valueSpan, message));
  }
  if (frontmatter?.closed && !/\S/.test(text.slice(frontmatter.bodyStart))) {
    const span = { start: frontmatter.end, end: frontmatter.end + 3 };
    problems.push(problem('warning', 'empty-prompt', span, 'The agent has no prompt. Write it below this line.'));
  }
  const narrowed = definition.toolLists.flatMap(({ items }) => items).find(({ spec }) => spec !== undefined);
  if (narrowed) {
    const message = `Deputy applies ${narrowed.rule} to matching calls only. Claude Code applies it to the whole tool.`;
    problems.push(problem('info', 'deputy-only', narrowed.span, message));
  }
  return problems;
}

function checkReach(definition: Definition, { name, tools, disallowedTools, permissionMode }: Agent): Problem[] {
  if (permissionMode === 'plan') return [];
  const isReviewer = /review|audit/i.test(name);
  if (!tools && disallowedTools.length === 0) {
    if (definition.used.has('tools') && !isReviewer) return [];
    const message = `This ${isReviewer ? 'reviewer can change files, since it' : 'agent'} has every tool. List those that it needs in \`tools\`.`;
    const code = isReviewer ? 'reviewer-can-write' : 'no-tool-limit';
    return [problem('info', code, definition.nameSpan, message, ...readOnlyFix(definition))];
  }
  const writer = definition.toolLists
    .flatMap(({ denies, items }) => (denies ? [] : items))
    .find(({ rule }) => WRITERS.includes(rule) && !disallowedTools.includes(rule));
  if (!isReviewer || !writer) return [];
  const message = `With ${writer.rule}, this reviewer can change the code that it judges.`;
  return [problem('info', 'reviewer-can-write', writer.span, message)];
}

function readOnlyFix({ frontmatter, used, text }: Definition): Fix[] {
  if (!frontmatter || used.has('tools')) return [];
  const line = `tools: Read, Grep, Glob${lineEndOf(text)}`;
  return [
    {
      title: 'Limit it to reading',
      edits: [{ start: frontmatter.end, end: frontmatter.end, text: line }],
      safe: false,
    },
  ];
}
