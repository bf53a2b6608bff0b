// Agents as the text of a file.
import { readFileSync } from 'node:fs';
import { findNodeAtOffset, parseTree } from 'jsonc-parser';
import { stringify } from 'yaml';
import type { AgentEntry } from '../config/agents/agent.ts';
import { builtInDefinitions } from '../config/agents/built-in/index.ts';
import { type Definition, parseAgentFile, parseJsonAgents } from '../config/agents/definition.ts';
import { FIELDS, fieldNamed } from '../config/agents/fields.ts';
import type { Entry } from '../config/agents/read/entry.ts';
import { jsonEntries } from '../config/agents/read/json-entries.ts';
import { combineToolLists } from '../config/agents/read/tools.ts';
import { applyEdits } from '../config/problem.ts';
import { UserError } from '../system/errors.ts';
import { parseJsonFile } from '../system/json.ts';
import { cutProperty } from './cut-property.ts';

/** The fields come in the order of the field table, and tool lists on one line. */
export function agentFileText(fields: Readonly<Record<string, unknown>>, prompt: string): string {
  const keys = new Set([...FIELDS.map(({ name }) => name), ...Object.keys(fields)]);
  const written = [...keys].map((key) => {
    const value = fields[key];
    return [
      key,
      /^(disallowedT|t)ools$/.test(key) && Array.isArray(value) && value.length > 0 ? value.join(', ') : value,
    ];
  });
  return `---\n${stringify(Object.fromEntries(written), { lineWidth: 0 })}---\n\n${prompt.trim()}\n`;
}

/** An entry of `namedSubagents` as an agent file, and the rest of its settings file. */
export function convertNamedSubagent(settingsText: string, name: string): { agentText: string; rest: string } {
  const { definition, entries, comments, rest } = cutEntry(settingsText, name);
  const heading = comments.map((line) => (line ? `# ${line}\n` : '#\n'));
  return { agentText: textOfEntry(definition, entries).replace('---\n', () => `---\n${heading.join('')}`), rest };
}

/** A settings file without an entry, which may be a broken one. */
export function withoutNamedSubagent(settingsText: string, name: string): string {
  return cutEntry(settingsText, name).rest;
}

function cutEntry(
  settingsText: string,
  name: string,
): { definition: Definition; entries: Entry[]; comments: string[]; rest: string } {
  const text = settingsText.replace(/^\uFEFF/, ' ');
  const { problem } = parseJsonFile('', text);
  if (problem) throw new UserError(`Line ${problem.line} is not valid JSON (${problem.message}). Fix that first.`);
  const definition = parseJsonAgents(text, { source: 'project' }, ['namedSubagents']).findLast(
    (each) => each.name === name,
  );
  const tree = parseTree(text, [], { allowTrailingComma: true });
  const property = tree && definition && findNodeAtOffset(tree, definition.nameSpan.start)?.parent;
  if (!definition || !property) throw new UserError(`\`namedSubagents\` has no entry "${name}".`);
  const { edits, comments } = cutProperty(text, property);
  const entries = jsonEntries(text, property.children?.[1]);
  return { definition, entries, comments, rest: applyEdits(settingsText, edits) };
}

/** The text of a new file with the same agent. A file's comments and layout are kept. */
export function copyOfAgent(
  { name, file, source, inSettings }: AgentEntry,
  newName = name.replace(/^.*:/, ''),
): string {
  const stored = file === undefined ? undefined : readFileSync(file, 'utf8');
  const builtIn = source === 'built-in' ? builtInDefinitions().find((each) => each.name === name)?.text : undefined;
  const text = (inSettings && stored ? convertNamedSubagent(stored, name).agentText : stored) ?? builtIn;
  if (text === undefined) throw new UserError(`"${name}" has no file to copy.`);
  const { used, frontmatter, values } = parseAgentFile(text, { source: 'project' });
  if (!frontmatter || values.name === newName) return text;
  const added = { start: frontmatter.start, end: frontmatter.start, text: stringify({ name: newName }) };
  return applyEdits(text, [used.get('name')?.rewrite({ name: newName }) ?? added]);
}

function textOfEntry({ name, agent, used, toolLists, problems }: Definition, entries: readonly Entry[]): string {
  const error = problems.find(({ severity }) => severity === 'error');
  if (!agent) throw new UserError(`Fix "${name}" first. ${error?.message ?? ''}`);
  const prompt = entries.findLast(({ key }) => key === 'prompt' || key === 'systemPrompt');
  const others = entries.filter((entry) => entry !== prompt && !used.has(fieldNamed(entry.key)?.name ?? ''));
  const pairs = [...used, ...others.map((entry) => [entry.key, entry] as const)];
  const fields = Object.fromEntries(pairs.map(([key, entry]) => [key, entry.read().value]));
  const { tools, disallowedTools } = combineToolLists(toolLists);
  const lists = { tools, disallowedTools: disallowedTools.length > 0 ? disallowedTools : undefined };
  return agentFileText({ ...fields, name, ...lists }, agent.prompt);
}
