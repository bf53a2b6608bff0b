// Colours an agent's frontmatter. Each rule only recolours a word inside a scalar that the YAML grammar has found.
import { FIELDS } from '../../src/core/config/agents/fields.ts';
import { TOOL_NAMES } from '../../src/core/config/agents/tool-names.ts';
import { HOOK_EVENTS } from '../../src/core/config/hooks/events.ts';
import type { Generated } from '../generate.ts';

const anyOf = (words: readonly string[]): string => `(?:${words.join('|')})`;
const WORD_END = String.raw`(?![\w-])`;

const tool = anyOf([...TOOL_NAMES.map(({ name }) => name), 'Task', String.raw`mcp__[\w*-]+`]);
const toolKeys = anyOf(['tools', 'disallowedTools', 'allowedTools', 'allowed-tools', 'allow', 'deny', 'matcher', 'if']);
const rule = String.raw`(${tool})${WORD_END}(?:\(([^()"',]*)\))?`;
const ruleCaptures = { 1: { name: 'support.class.tool.deputy' }, 2: { name: 'variable.parameter.rule.deputy' } };

const patterns = [
  { match: String.raw`(?<![\w-])(?=${tool})(?<=^[ -]*${toolKeys}: .{0,500})${rule}`, captures: ruleCaptures },
  { match: String.raw`(?<=^ *- ["']?)${rule}(?=["']?\s*$)`, captures: ruleCaptures },
  ...FIELDS.flatMap((field) => field.children ?? field).flatMap(({ name, values }) => {
    if (!values || values[0]?.value === 'true') return [];
    const match = `(?<=^ *${name}: +["']?)${anyOf(values.map(({ value }) => value))}${WORD_END}`;
    return { match, name: 'variable.other.enummember.deputy' };
  }),
  { match: `(?<=^ +)${anyOf(HOOK_EVENTS.map(({ name }) => name))}(?=:)`, name: 'entity.name.function.hook.deputy' },
  { match: String.raw`\$(?:CLAUDE_\w+|\{CLAUDE_\w+\})`, name: 'variable.other.environment.deputy' },
];

export function generate(): Generated {
  const scalars = ['string', 'entity.name.tag'].map((scope) => `L:meta.embedded.block.frontmatter ${scope}`);
  const grammar = { scopeName: 'deputy.agent.frontmatter', injectionSelector: scalars.join(', '), patterns };
  return { 'syntaxes/agent.tmLanguage.json': `${JSON.stringify(grammar, null, 2)}\n` };
}
