// Checks of everything that a definition names: its model, tools, agents, skills and servers.
import type { Definition } from '../definition.ts';
import { guess, type Problem, problem, type Span } from '../problem.ts';
import { spanOfWord } from '../read/entry.ts';
import { namesIn } from '../read/extensions.ts';
import type { ListedTool, ToolList } from '../read/tools.ts';
import {
  checkDelegate,
  checkModel,
  checkServer,
  checkSkill,
  checkTool,
  checkToolServer,
  type Remark,
} from './references.ts';
import type { Surroundings } from './surroundings.ts';

export function problemAt({ severity, code, message, meant, word }: Remark, span: Span): Problem {
  return problem(severity, code, span, message, span.end - span.start === word.length ? guess(span, meant) : undefined);
}

export function checkNames(definition: Definition, around: Surroundings): Problem[] {
  const { name, values, used, servers, toolLists } = definition;
  const within = (field: string, remarks: Remark[]): Problem[] => {
    const entry = used.get(field);
    return entry ? remarks.map((remark) => problemAt(remark, spanOfWord(entry, remark.word))) : [];
  };
  return [
    ...within('model', checkModel(values.model ?? 'inherit')),
    ...within(
      'skills',
      namesIn(values.skills ?? []).flatMap((skill) => checkSkill(skill, name, around)),
    ),
    ...within(
      'mcpServers',
      servers.flatMap((server) => checkServer(server, around)),
    ),
    ...toolLists.flatMap((list) => checkList(list, definition, around)),
    ...checkContradictions(toolLists),
  ];
}

function checkList({ entry, denies, items }: ToolList, definition: Definition, around: Surroundings): Problem[] {
  const plugin = definition.plugin === undefined ? '' : `${definition.plugin}:`;
  const delegates = ({ tool, spec = '', span }: ListedTool): Problem[] =>
    (tool === 'Agent' ? namesIn(spec) : [])
      .filter((name) => !around.holders().has(plugin + name))
      .flatMap((name) => checkDelegate(name, around))
      .map((remark) => problemAt(remark, spanOfWord(entry, remark.word, span.start)));
  const said = new Set<string>();
  return items.flatMap((item) => [
    ...[...checkTool(item.tool, denies), ...(denies ? [] : checkToolServer(item.tool, definition.servers, around))]
      .filter(({ message }) => !said.has(message) && said.add(message))
      .map((remark) => problemAt(remark, item.span)),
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
