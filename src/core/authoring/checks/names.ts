// Checks of everything that a definition names: its model, tools, agents, skills and servers.

import type { Definition } from '../../config/agents/definition.ts';
import { spanOfWord } from '../../config/agents/read/entry.ts';
import { namesIn } from '../../config/agents/read/extensions.ts';
import type { ListedTool, ToolList } from '../../config/agents/read/tools.ts';
import type { Config } from '../../config/config.ts';
import { guess, type Problem, problem, type Span } from '../../config/problem.ts';
import {
  checkAgentModel,
  checkDelegate,
  checkDeputyModel,
  checkServer,
  checkSkill,
  checkTool,
  checkToolServer,
  type ReferenceProblem,
} from './references.ts';

export function problemAt({ severity, code, message, meant, word }: ReferenceProblem, span: Span): Problem {
  return problem(severity, code, span, message, span.end - span.start === word.length ? guess(span, meant) : undefined);
}

export function checkNames(definition: Definition, config: Config): Problem[] {
  const { name, values, used, servers, toolLists } = definition;
  const within = (field: string, remarks: ReferenceProblem[]): Problem[] => {
    const entry = used.get(field);
    return entry ? remarks.map((reference) => problemAt(reference, spanOfWord(entry, reference.word))) : [];
  };
  return [
    ...within('model', checkAgentModel(values.model ?? 'inherit', config)),
    ...within('deputy', checkDeputyModel(values.deputyModel ?? 'inherit', config)),
    ...within(
      'skills',
      namesIn(values.skills ?? []).flatMap((skill) => checkSkill(skill, name, config)),
    ),
    ...within(
      'mcpServers',
      servers.flatMap((server) => checkServer(server, config)),
    ),
    ...toolLists.flatMap((list) => checkList(list, definition, config)),
    ...checkContradictions(toolLists),
  ];
}

function checkList({ entry, denies, items }: ToolList, definition: Definition, config: Config): Problem[] {
  const delegates = ({ tool, spec = '', span }: ListedTool): Problem[] =>
    (tool === 'Agent' ? namesIn(spec) : [])
      .flatMap((name) => checkDelegate(name, definition.name, config))
      .map((reference) => problemAt(reference, spanOfWord(entry, reference.word, span.start)));
  const said = new Set<string>();
  return items.flatMap((item) => [
    ...[...checkTool(item.tool, denies), ...(denies ? [] : checkToolServer(item.tool, definition.servers, config))]
      .filter(({ message }) => !said.has(message) && said.add(message))
      .map((reference) => problemAt(reference, item.span)),
    ...delegates(item),
  ]);
}

function checkContradictions(lists: readonly ToolList[]): Problem[] {
  const allowed = lists.flatMap(({ denies, items }) => (denies ? [] : items));
  const rules = new Set(allowed.flatMap(({ rule, tool }) => [rule, rule === tool ? rule : `${tool}(`]));
  const both = lists
    .flatMap(({ denies, items }) => (denies ? items : []))
    .filter(({ rule }) => rules.has(rule) || rules.has(`${rule}(`))
    .map(({ rule, span }) =>
      problem('warning', 'allowed-and-denied', span, `${rule} is also in \`tools\`. The denial wins.`),
    );
  const empty = lists
    .filter(({ entry }) => entry.read().value === null)
    .map(({ entry, denies }) => {
      const effect = denies ? 'it denies nothing' : 'the agent has no tools. Write `[]` if you mean that';
      return problem('warning', 'empty-list', entry.keySpan, `\`${entry.key}\` is empty, so ${effect}.`);
    });
  const star = allowed.find(({ rule }) => rule === '*');
  const message = '`*` means every tool, so the rest of the list limits nothing.';
  return [
    ...both,
    ...empty,
    ...(star && allowed.length > 1 ? [problem('warning', 'all-tools', star.span, message)] : []),
  ];
}
