// An agent's effective set-up, after settings, defaults and the environment.

import { formatTokens, headline } from '../../protocol/format.ts';
import type { Agent } from '../config/agents/agent.ts';
import { findAgent, originOf } from '../config/agents/discover.ts';
import { TOOL_NAMES } from '../config/agents/tool-names.ts';
import type { Config } from '../config/config.ts';
import type { Hook } from '../config/hooks/hook.ts';
import { positionAt } from '../config/problem.ts';
import { parseRule } from '../config/rules.ts';
import { skillFor } from '../config/skills/discover.ts';
import { memoryDir } from '../context/memory.ts';
import { successorOf } from '../model/catalogue.ts';
import { requestedMode, resolveMode } from '../permissions/mode.ts';
import { isOffered } from '../permissions/offer.ts';
import { shownPath } from '../system/paths.ts';
import { checkDefinition } from './check.ts';

export interface Fact {
  readonly text: string;
  /** The file, option or default that it comes from. */
  readonly from?: string;
}

export interface Explanation {
  readonly name: string;
  readonly description: string;
  readonly sections: readonly { readonly title: string; readonly facts: readonly Fact[] }[];
}

interface Subject {
  readonly agent: Agent;
  readonly config: Config;
  /** Where a field of the agent is set. */
  readonly at: (field: string) => string;
  readonly shown: (file: string) => string;
}

export async function explainAgent(config: Config, name: string): Promise<Explanation> {
  const agent = findAgent(config, name);
  const { workspace } = config;
  const [definition, ...shadowed] = config.agentsByName().get(name) ?? [];
  const place = agent.source === 'built-in' ? 'built in' : originOf(workspace, agent);
  const lineOf = (offset: number | undefined): string =>
    definition?.file && offset !== undefined ? `${place}:${positionAt(definition.text, offset).line}` : place;
  const subject: Subject = {
    agent,
    config,
    at: (field) => lineOf(definition?.used.get(field)?.keySpan.start),
    shown: (file) => shownPath(workspace.root, file),
  };
  const problems = definition && agent.source !== 'built-in' ? checkDefinition(definition, config) : [];
  const remarks = problems.map(({ message, start }) => ({ text: message, from: lineOf(start) }));
  const isDifference = ({ text }: Fact): boolean => text.includes('Claude Code');
  const sections = {
    Source: [
      { text: agent.source, from: agent.file && place },
      ...shadowed.map((other) => ({
        text: `Shadows the ${other.source} agent`,
        from: other.file && originOf(workspace, other),
      })),
    ],
    Tools: tools(subject),
    Model: model(subject),
    'Permission mode': mode(subject),
    Hooks: hooks(subject),
    Skills: skills(subject),
    'MCP servers': servers(subject),
    Memory: memory(subject),
    Running: running(subject),
    Prompt: prompt(subject),
    'In Claude Code': [...differences(agent), ...remarks.filter(isDifference)],
    Problems: remarks.filter((remark) => !isDifference(remark)),
  };
  const told = Object.entries(sections).filter(([, facts]) => facts.length > 0);
  return { name, description: agent.description, sections: told.map(([title, facts]) => ({ title, facts })) };
}

function tools({ config, agent, at }: Subject): Fact[] {
  const builtIn = TOOL_NAMES.map(({ name }) => name);
  const offered = (agent.tools ?? TOOL_NAMES.flatMap(({ name, occasional }) => (occasional ? [] : name))).filter(
    (rule) => {
      const tool = parseRule(rule)?.tool ?? rule;
      const exists = builtIn.includes(tool) || tool.startsWith('mcp__') || tool.includes('*');
      return exists && isOffered(config, agent, tool);
    },
  );
  const facts: Fact[] = [
    { text: offered.join(', ') || 'None', from: agent.tools ? at('tools') : 'it lists no tools, so it has all' },
  ];
  if (!agent.tools)
    facts.push({ text: 'The tools and resources of configured MCP servers. As a subagent, it starts no agents.' });
  if (agent.disallowedTools.length > 0) {
    facts.push({ text: `Refused: ${agent.disallowedTools.join(', ')}`, from: at('disallowedTools') });
  }
  const { deny, ask, allow } = config.settings();
  for (const [label, rules] of Object.entries({ Refused: deny, 'Always asks': ask, Approved: allow })) {
    for (const from of new Set(rules.map(({ origin }) => origin))) {
      const texts = rules.filter(({ origin }) => origin === from).map(({ text }) => text);
      facts.push({ text: `${label}: ${texts.join(', ')}`, from });
    }
  }
  return facts;
}

function model({ config, agent, at }: Subject): Fact[] {
  const forced = config.settings().env.CLAUDE_CODE_SUBAGENT_MODEL;
  const own = agent.model && { text: successorOf(agent.model) ?? agent.model, from: at('model') };
  return [
    ...(forced && forced !== 'inherit'
      ? [{ text: `${forced} as a subagent`, from: 'CLAUDE_CODE_SUBAGENT_MODEL' }]
      : []),
    own || { text: "Its parent's", from: 'default' },
    ...(agent.effort ? [{ text: `Effort ${agent.effort}`, from: at('effort') }] : []),
  ];
}

function mode({ config, agent, at, shown }: Subject): Fact[] {
  const requested = requestedMode(config, agent);
  const effective = resolveMode({ config, agent });
  const from = agent.permissionMode ? at('permissionMode') : requested.file ? shown(requested.file) : 'default';
  if (!agent.permissionMode) return [{ text: `Its parent's. With no parent, ${effective}`, from }];
  const forbidden = config.settings().bypassDisabledBy;
  const why = forbidden ? `${shown(forbidden)} forbids ${requested.mode}` : `${requested.mode} needs your consent`;
  return [{ text: effective === requested.mode ? effective : `${effective}, since ${why}`, from }];
}

function hooks({ config, agent, at, shown }: Subject): Fact[] {
  const { hooks: shared, hooksDisabledBy } = config.settings();
  const text = ({ event, matcher, action }: Hook): string => {
    const work = action.type === 'command' ? action.command : action.type === 'http' ? action.url : action.type;
    return `${event}${matcher ? ` on ${matcher}` : ''}: ${headline(work)}`;
  };
  const facts = [
    ...(hooksDisabledBy ? [{ text: 'Hooks are turned off, except managed ones', from: shown(hooksDisabledBy) }] : []),
    ...agent.hooks.map((hook) => ({ text: text(hook), from: at('hooks') })),
    ...shared.map((hook) => ({ text: text(hook), from: hook.file && shown(hook.file) })),
  ];
  return facts.length > 0 ? facts : [{ text: 'None' }];
}

function skills({ agent, config, shown }: Subject): Fact[] {
  const facts = agent.skills.map((name) => {
    const skill = skillFor(config.skills(), agent.name, name);
    return {
      text: skill?.modelInvocable ? `${name}, ${sizeOf(skill.body)}` : `${name}, not loaded`,
      from: skill && shown(skill.file),
    };
  });
  return facts.length > 0 ? facts : [{ text: 'None preloaded' }];
}

function servers({ agent, config, at, shown }: Subject): Fact[] {
  return agent.mcpServers.map(({ name, inline }) => {
    if (inline !== undefined) return { text: `${name}, its own`, from: at('mcpServers') };
    const file = config.servers().byName.get(name)?.file;
    return file ? { text: name, from: shown(file) } : { text: `${name}, not configured` };
  });
}

function memory({ config, agent, at, shown }: Subject): Fact[] {
  const folder = memoryDir(config, agent);
  return [folder ? { text: shown(folder), from: at('memory') } : { text: 'None' }];
}

function running({ agent, at }: Subject): Fact[] {
  const texts = {
    isolation: agent.isolation && 'In a git worktree of its own',
    background: agent.background && 'In the background',
    maxTurns: agent.maxTurns && `At most ${agent.maxTurns} requests`,
    deputy: agent.maxBudgetUsd && `At most ${agent.maxBudgetUsd} USD`,
  };
  return Object.entries(texts).flatMap(([field, text]) => (text ? { text, from: at(field) } : []));
}

function prompt({ agent, at }: Subject): Fact[] {
  const instructions = agent.omitClaudeMd
    ? { text: 'CLAUDE.md is left out', from: at('omitClaudeMd') }
    : { text: 'CLAUDE.md and the rules are added', from: 'default' };
  return [{ text: sizeOf(agent.prompt) }, instructions];
}

function sizeOf(text: string): string {
  return `${text.length} characters, about ${formatTokens(Math.ceil(Buffer.byteLength(text) / 4))} tokens`;
}

function differences(agent: Agent): Fact[] {
  if (agent.file?.endsWith('.json')) return [{ text: 'It is not loaded. Convert it to a file to use it there.' }];
  if (agent.source === 'built-in') return [{ text: 'Built-in agents have other prompts, and some do not exist.' }];
  const texts = [
    !agent.tools && 'It can start subagents. Here it has to list `Agent`.',
    !agent.background && 'It runs in the background by default. Here it runs in the foreground.',
    agent.memory && '`memory` lets it write outside its memory folder too.',
    agent.isolation && 'Its worktree starts without your uncommitted changes.',
    agent.maxBudgetUsd && '`deputy.maxBudgetUsd` is ignored.',
  ];
  return texts.flatMap((text) => (text ? { text } : []));
}

const REMARKS = ['In Claude Code', 'Problems'];

export function explanationMarkdown({ name, description, sections }: Explanation): string {
  const inline = (text: string): string => text.replace(/[\\`*_[\]<>#|&~]/g, '\\$&').replace(/\s+/g, ' ');
  const said = ({ text }: Fact): string => inline(text.replaceAll('`', ''));
  const rows = sections
    .filter(({ title }) => !REMARKS.includes(title))
    .flatMap(({ title, facts }) =>
      facts.map(
        (fact, index) => `| ${index === 0 ? `**${title}**` : ''} | ${said(fact)} | ${inline(fact.from ?? '')} |`,
      ),
    );
  const lists = sections
    .filter(({ title }) => REMARKS.includes(title))
    .flatMap(({ title, facts }) => [
      `## ${title}`,
      facts.map((fact) => `- ${said(fact)}${fact.from ? ` (${inline(fact.from)})` : ''}`).join('\n'),
    ]);
  const table = ['| Setting | Value | From |', '|---|---|---|', ...rows].join('\n');
  return `${[`# ${inline(name)}`, inline(description), table, ...lists].join('\n\n')}\n`;
}
