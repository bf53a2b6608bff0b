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
import { claudeModels, lookUpModel, type Model, namedModels } from '../core/model/index.ts';
import { attempt } from '../core/system/errors.ts';
import { shownPath } from '../core/system/paths.ts';
import type { Workspace } from '../core/system/workspace.ts';
import { formatPrice, formatTokens } from '../protocol/format.ts';
import type { Cursor } from './cursor.ts';
import { hookTerms } from './hook-terms.ts';
import type { Source } from './kind.ts';
import { isKey, key, reference, type Term, value } from './term.ts';

export interface FieldTable {
  readonly fields: readonly Field[];
  readonly fieldNamed: (key: string) => Field | undefined;
}

/** The words that fit at the cursor. */
export function termsAt(source: Source, table: FieldTable, { path, role }: Pick<Cursor, 'path' | 'role'>): Term[] {
  return termsBelow(source, table, path).filter((term) => role === 'open' || isKey(term) === (role === 'key'));
}

/** The meaning of the word at the cursor, also in a spelling that Deputy only tolerates. */
export function termAt(source: Source, table: FieldTable, cursor: Cursor): Term | undefined {
  const { text } = cursor.word;
  const terms = termsAt(source, table, cursor);
  const named = (name?: string): Term | undefined => terms.find((term) => term.name === name);
  const server = text.split('__', 2).join('__');
  return named(text) ?? named(table.fieldNamed(text)?.name) ?? named(builtInSpelling(text)) ?? named(server);
}

function termsBelow(source: Source, table: FieldTable, [first, ...below]: readonly string[]): Term[] {
  const { workspace } = source;
  if (first === undefined) return table.fields.map(fieldTerm);
  const field = table.fieldNamed(first);
  switch (field?.name) {
    case 'tools':
    case 'disallowedTools':
    case 'allowed-tools':
    case 'disallowed-tools':
      return ruleTerms(workspace, below.at(-1));
    case 'hooks':
      return hookValues(source, below) ?? hookTerms(below);
    case 'model':
      return below.length === 0 ? modelTerms(source) : [];
    case 'deputy':
      return below.join() === 'model' ? [...providerTerms(workspace), ...modelTerms(source)] : tableTerms(field, below);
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

function hookValues(source: Source, path: readonly string[]): Term[] | undefined {
  if (path.at(-1) === 'model') return modelTerms(source).filter(({ name }) => name !== 'inherit');
  if (path.at(-1) === 'if') return toolTerms();
  if (path.at(-1) !== 'matcher') return undefined;
  const matches = hookEvent(path[0] ?? '')?.matches;
  return matches === 'tool_name' ? toolTerms() : matches === 'agent_type' ? agentTerms(source.workspace) : [];
}

function toolTerms(): Term[] {
  return TOOL_NAMES.map(({ name, doc, example }) =>
    value(name, example ? `${doc}\n\nTo name only some calls: \`${example}\`` : doc, { detail: doc }),
  );
}

function modelTerms({ workspace, server }: Source): Term[] {
  const suggested = fieldNamed('model')?.values ?? [];
  return [
    ...suggested.map(({ value: name, doc }) =>
      name === 'inherit'
        ? value(name, doc)
        : modelTerm(
            name,
            doc,
            attempt(() => lookUpModel(workspace, name, server)),
          ),
    ),
    ...claudeModels().map((model) => modelTerm(model.id, 'This very version, until it is retired.', model)),
  ];
}

function providerTerms(workspace: Workspace): Term[] {
  const models = attempt(() => namedModels(workspace)) ?? [];
  return models.map((model) => modelTerm(model.id, 'A model of one of your providers.', model));
}

function modelTerm(name: string, doc: string, model: Model | undefined): Term {
  if (!model) return value(name, doc);
  const detail = formatPrice(model.price);
  // Without a price, the window is only assumed.
  const window = model.price?.output ? `${formatTokens(model.contextWindow)} tokens of context, ` : '';
  return value(name, `${doc}\n\n\`${model.id}\`: ${window}${detail}.`, { detail });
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
