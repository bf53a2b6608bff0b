// Which words may stand where in the frontmatter of an agent, command or skill.

import type { Field } from '../core/config/index.ts';
import {
  builtInSpelling,
  discoverAgents,
  fieldNamed,
  hookEvent,
  readConfig,
  TOOL_NAMES,
} from '../core/config/index.ts';
import { ALIASES, claudeModels, isAlias } from '../core/model/index.ts';
import { shownPath } from '../core/system/paths.ts';
import type { Workspace } from '../core/system/workspace.ts';
import { formatTokens } from '../protocol/format.ts';
import type { Cursor } from './cursor.ts';
import { hookTerms } from './hook-terms.ts';
import { isKey, key, reference, type Term, value } from './term.ts';

export interface FieldTable {
  readonly fields: readonly Field[];
  readonly fieldNamed: (key: string) => Field | undefined;
}

/** The words that fit at the cursor. */
export function termsAt(
  workspace: Workspace,
  table: FieldTable,
  { path, role }: Pick<Cursor, 'path' | 'role'>,
): Term[] {
  return termsBelow(workspace, table, path).filter((term) => role === 'open' || isKey(term) === (role === 'key'));
}

/** The meaning of the word at the cursor, also in a spelling that Deputy only tolerates. */
export function termAt(workspace: Workspace, table: FieldTable, cursor: Cursor): Term | undefined {
  const { text } = cursor.word;
  const terms = termsAt(workspace, table, cursor);
  const named = (name?: string): Term | undefined => terms.find((term) => term.name === name);
  const server = text.split('__', 2).join('__');
  return named(text) ?? named(table.fieldNamed(text)?.name) ?? named(builtInSpelling(text)) ?? named(server);
}

function termsBelow(workspace: Workspace, table: FieldTable, [first, ...below]: readonly string[]): Term[] {
  if (first === undefined) return table.fields.map(fieldTerm);
  const field = table.fieldNamed(first);
  switch (field?.name) {
    case 'tools':
    case 'disallowedTools':
    case 'allowed-tools':
    case 'disallowed-tools':
      return ruleTerms(workspace, below.at(-1));
    case 'hooks':
      return hookValues(workspace, below) ?? hookTerms(below);
    case 'model':
      return below.length === 0 ? modelTerms() : [];
    case 'agent':
      return agentTerms(workspace);
    case 'skills':
      return skillTerms(workspace);
    case 'mcpServers':
      return below.length === 0 ? serverTerms(workspace, '') : [];
    default:
      return tableTerms(field, below);
  }
}

function tableTerms(field: Field | undefined, [child, ...below]: readonly string[]): Term[] {
  if (child === undefined) {
    return field?.children?.map(fieldTerm) ?? field?.values?.map((each) => value(each.value, each.doc)) ?? [];
  }
  const nested = field?.children?.find(({ name }) => name === child);
  return tableTerms(nested, below);
}

function fieldTerm({ name, doc, expects, required, children }: Field): Term {
  const nested = children !== undefined || name === 'hooks';
  return key(name, `${doc}\n\nTakes ${expects}.`, {
    detail: required ? 'required' : undefined,
    shape: nested ? ['$0'] : undefined,
  });
}

function ruleTerms(workspace: Workspace, within: string | undefined): Term[] {
  if (within === 'Agent(' || within === 'Task(') return agentTerms(workspace);
  if (within === 'Skill(') return skillTerms(workspace);
  return within?.endsWith('(') ? [] : [...toolTerms(), ...serverTerms(workspace, 'mcp__')];
}

function hookValues(workspace: Workspace, path: readonly string[]): Term[] | undefined {
  if (path.at(-1) === 'model') return modelTerms().filter(({ name }) => name !== 'inherit');
  if (path.at(-1) === 'if') return toolTerms();
  if (path.at(-1) !== 'matcher') return undefined;
  const matches = hookEvent(path[0] ?? '')?.matches;
  return matches === 'tool_name' ? toolTerms() : matches === 'agent_type' ? agentTerms(workspace) : [];
}

function toolTerms(): Term[] {
  return TOOL_NAMES.map(({ name, doc, example }) =>
    value(name, example ? `${doc}\n\nTo name only some calls: \`${example}\`` : doc, { detail: doc }),
  );
}

function modelTerms(): Term[] {
  const suggested = fieldNamed('model')?.values ?? [];
  const models = claudeModels();
  const pinned = models.map(({ id }) => ({ value: id, doc: 'This very version, until it is retired.' }));
  return [...suggested, ...pinned].map(({ value: name, doc }) => {
    const model = models.find(({ id }) => id === (isAlias(name) ? ALIASES[name] : name));
    if (!model?.price) return value(name, doc);
    const detail = `$${model.price.input} in, $${model.price.output} out per million tokens`;
    const facts = `\`${model.id}\`: ${formatTokens(model.contextWindow)} tokens of context, ${detail}.`;
    return value(name, `${doc}\n\n${facts}`, { detail });
  });
}

function skillTerms(workspace: Workspace): Term[] {
  return readConfig(workspace)
    .skills()
    .map(({ name, description, file, modelInvocable }) => ({
      ...reference(name, description, { file }),
      hidden: !modelInvocable,
    }));
}

/** A server's configuration can hold secrets, so only its file is named. */
function serverTerms(workspace: Workspace, prefix: string): Term[] {
  return [...readConfig(workspace).servers().byName].map(([name, { file }]) =>
    reference(prefix + name, `The MCP server ${name}, from ${shownPath(workspace.root, file)}.`, { file }),
  );
}

function agentTerms(workspace: Workspace): Term[] {
  return discoverAgents(readConfig(workspace))
    .filter(({ status }) => status === 'active')
    .map(({ name, description, file, offset }) => reference(name, description, file ? { file, offset } : undefined));
}
