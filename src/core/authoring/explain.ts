// An agent's effective set-up, after settings, defaults and the environment.

import { formatPrice, formatTokens } from '../../protocol/format.ts';
import type { Agent } from '../config/agents/agent.ts';
import { findAgent, originOf } from '../config/agents/discover.ts';
import type { Config } from '../config/config.ts';
import { positionAt } from '../config/problem.ts';
import { skillFor } from '../config/skills/discover.ts';
import { memoryDir } from '../context/memory.ts';
import type { Server } from '../model/endpoint.ts';
import { lookUpModel } from '../model/listings.ts';
import { requestedMode, resolveMode } from '../permissions/mode.ts';
import { attempt } from '../system/errors.ts';
import { shownPath } from '../system/paths.ts';
import { checkDefinition } from './check.ts';
import {
  concerns,
  conditionalTools,
  hookText,
  isForMemory,
  serverTools,
  toolsInRequest,
  toolText,
} from './explain-tools.ts';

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
  readonly server: Server | undefined;
  /** Where a field of the agent is set. */
  readonly at: (field: string) => string;
  readonly shown: (file: string) => string;
}

/** `server` is the default one, whose aliases say which model a name such as `haiku` stands for. */
export function explainAgent(config: Config, written: string, server?: Server): Explanation {
  const agent = findAgent(config, written);
  const { name } = agent;
  const { workspace } = config;
  const [definition, ...shadowed] = config.agentsByName().get(name) ?? [];
  const place = agent.source === 'built-in' ? 'built in' : originOf(workspace, agent);
  const lineOf = (offset: number | undefined): string =>
    definition?.file && offset !== undefined ? `${place}:${positionAt(definition.text, offset).line}` : place;
  const subject: Subject = {
    agent,
    config,
    server,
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
  const [asSubagent, asMain] = [toolsInRequest(config, agent, true), toolsInRequest(config, agent, false)];
  const list = (names: string[]): string => names.map((name) => toolText(agent, name)).join(', ');
  const forMemory = asSubagent.filter((name) => isForMemory(config, agent, name));
  const general = asSubagent.filter((name) => !forMemory.includes(name));
  const more = asMain.filter((name) => !asSubagent.includes(name));
  const remote = serverTools(config, agent);
  const from = agent.tools ? at('tools') : 'it lists no tools, so it has all';
  const facts: Fact[] = [
    { text: list(general) || (remote.length > 0 ? 'None of the built-in ones' : 'None'), from },
    ...(forMemory.length > 0 ? [{ text: `For its memory only: ${forMemory.join(', ')}`, from: at('memory') }] : []),
    ...(remote.length > 0 ? [{ text: `From MCP servers, if they have them: ${remote.join(', ')}` }] : []),
    ...(more.length > 0 ? [{ text: `As the main conversation also: ${list(more)}` }] : []),
    ...conditionalTools(config, agent).map((text) => ({ text })),
  ];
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

function model({ config, agent, at, server }: Subject): Fact[] {
  const forced = config.settings().env.CLAUDE_CODE_SUBAGENT_MODEL;
  const described = (name: string): string => {
    const found = attempt(() => lookUpModel(config.workspace, name, server));
    if (!found) return name;
    return `${found.id === name ? name : `${name}, which is ${found.id}`}: ${formatPrice(found.price)}`;
  };
  const own = agent.model && { text: described(agent.model), from: at('model') };
  return [
    ...(forced && forced !== 'inherit'
      ? [{ text: `${forced} as a subagent`, from: 'CLAUDE_CODE_SUBAGENT_MODEL' }, { text: described(forced) }]
      : []),
    own || { text: `Its parent's. With no parent, ${described('sonnet')}`, from: 'default' },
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
  const names = [true, false].flatMap((isSubagent) => toolsInRequest(config, agent, isSubagent));
  const applying = shared.filter((hook) => concerns(hook, agent, [...names, ...serverTools(config, agent)]));
  const facts = [
    ...(hooksDisabledBy
      ? [{ text: 'Hooks are turned off, except managed ones', from: shown(hooksDisabledBy) }]
      : agent.hooks.map((hook) => ({ text: hookText(hook, true), from: at('hooks') }))),
    ...applying.map((hook) => ({ text: hookText(hook, false), from: hook.file && shown(hook.file) })),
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
