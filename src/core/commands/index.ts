// The one space of `/name`: commands, skills, workflows, MCP prompts and what the chat itself does.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findAgent } from '../config/agents/discover.ts';
import type { Config } from '../config/config.ts';
import { namesMeant, nearestName } from '../config/names.ts';
import type { Skill, SkillCall } from '../config/skills/skill.ts';
import { type Feature, skillFeatures } from '../config/trust.ts';
import { UserError } from '../system/errors.ts';
import { shownPath } from '../system/paths.ts';
import { type KnownPrompt, knownPrompts, type PromptCall, serverOfCommand } from '../tools/mcp/prompts.ts';
import { discoverWorkflows, findWorkflow, type WorkflowEntry } from '../workflows/discover.ts';
import { commandsOf } from '../workflows/format.ts';
import { inputsFromText, workflowCommand } from '../workflows/start.ts';

const BUILT_IN = { agents: 'Show the agents', new: 'Start a new chat', history: 'Open an earlier chat' };

export type BuiltInName = keyof typeof BUILT_IN;

export interface CommandEntry {
  readonly name: string;
  readonly description: string;
  /** What to type after the name. */
  readonly hint?: string;
  readonly kind: 'command' | 'skill' | 'workflow' | 'prompt' | 'built-in';
  readonly source: Skill['source'] | 'mcp' | 'built-in';
  readonly file?: string;
  /** `model-only` is a skill that the user cannot type. */
  readonly status: 'active' | 'model-only' | 'shadowed' | 'broken';
  readonly reason?: string;
}

/** What a typed `/name` stands for. A front end carries out a built-in one, and the engine the others. */
export type Resolved = { readonly toTrust: readonly Feature[] } & (
  | { readonly kind: 'built-in'; readonly name: BuiltInName }
  | { readonly kind: 'workflow'; readonly start: ReturnType<typeof workflowCommand> }
  | { readonly kind: 'skill'; readonly call: SkillCall }
  | { readonly kind: 'prompt'; readonly call: PromptCall }
);

interface Candidate {
  readonly entry: CommandEntry;
  readonly alias?: string;
  readonly resolve: (args: string) => Resolved;
}

/** All that has a name after `/`, the strongest first, with what became of it. */
export function listCommands(config: Config): CommandEntry[] {
  const holders = new Map<string, CommandEntry>();
  return candidates(config).map(({ entry }) => {
    const holder = holders.get(entry.name);
    holders.set(entry.name, holder ?? entry);
    return holder ? { ...entry, status: 'shadowed', reason: `Shadowed by ${placeOf(config, holder)}.` } : entry;
  });
}

/** Undefined for text that is no command, such as a path. Throws a UserError for a command that cannot start. */
export function resolveCommand(config: Config, text: string): Resolved | undefined {
  const [, written, rest = ''] = /^\s*\/([^\s/]+)(\s[\s\S]*)?$/.exec(text) ?? [];
  if (written === undefined) return undefined;
  const args = rest.trim();
  // A message such as "/new is a route" must not vanish into a command that takes no arguments.
  const weakestFirst = candidates(config)
    .filter(({ entry }) => !args || entry.kind !== 'built-in')
    .reverse();
  const byName = new Map([
    ...weakestFirst.flatMap((each) => (each.alias ? [[each.alias, each] as const] : [])),
    ...weakestFirst.map((each) => [each.entry.name, each] as const),
  ]);
  const [found, ...others] = new Set(namesMeant(written, byName.keys()).flatMap((name) => byName.get(name) ?? []));
  if (found && others.length === 0) return found.resolve(args);
  if (found) {
    const names = [found, ...others].map(({ entry }) => `/${entry.name}`).sort();
    throw new UserError(`/${written} can mean ${names.join(' or ')}. Give the whole name.`);
  }
  // Its server may not have run yet, and then says itself whether it has the prompt.
  const server = serverOfCommand(config, written);
  if (server) return { kind: 'prompt', call: { server, name: written, args }, toTrust: [] };
  if (existsSync(`/${written}`) || existsSync(join(config.workspace.root, written))) return undefined;
  const meant = nearestName(written, [...byName.keys()]);
  // "/login is slow" is about a route, but a lone word or a plugin's name can only be meant as a command.
  if (!meant && (written.includes('.') || (args && !/\w:\w/.test(written)))) return undefined;
  const advice = meant ? `Did you mean /${meant}?` : 'See them all with: deputy commands.';
  throw new UserError(`There is no command /${written}. ${advice} To send it as text, put it in backticks.`);
}

/** What the user wrote wins over what comes with Deputy. */
function candidates(config: Config): Candidate[] {
  const workflows = discoverWorkflows(config).map((workflow) => ofWorkflow(config, workflow));
  return [
    ...workflows.filter(({ entry }) => entry.file),
    ...config.skillFiles().map((skill) => ofSkill(config, skill)),
    ...knownPrompts(config).map(ofPrompt),
    ...(Object.keys(BUILT_IN) as BuiltInName[]).map(ofBuiltIn),
    ...workflows.filter(({ entry }) => !entry.file),
  ];
}

function ofBuiltIn(name: BuiltInName): Candidate {
  return {
    entry: { name, description: BUILT_IN[name], kind: 'built-in', source: 'built-in', status: 'active' },
    resolve: () => ({ kind: 'built-in', name, toTrust: [] }),
  };
}

function ofPrompt({ server, name, description, hint, file }: KnownPrompt): Candidate {
  return {
    entry: { name, description, hint: hint || undefined, kind: 'prompt', source: 'mcp', file, status: 'active' },
    resolve: (args) => ({ kind: 'prompt', call: { server, name, args }, toTrust: [] }),
  };
}

function ofSkill(config: Config, skill: Skill): Candidate {
  const { name, description, argumentHint: hint, kind, source, file, fault, alias } = skill;
  const status = fault ? 'broken' : skill.userInvocable ? 'active' : 'model-only';
  const reason =
    fault ?? (skill.userInvocable ? undefined : 'It has `user-invocable: false`, so only the model can use it.');
  const entry = { name, description, hint, kind, source, file, status, reason } as const;
  return {
    entry,
    alias,
    resolve(args) {
      if (reason) throw new UserError(`/${name} cannot run. ${placeOf(config, entry)}: ${reason}`);
      // This throws for an agent that is missing or broken.
      if (skill.fork) findAgent(config, skill.fork.agent, skill.name);
      return { kind: 'skill', call: { skill, args }, toTrust: skillFeatures(skill) };
    },
  };
}

function ofWorkflow(config: Config, { name, description, source, file, workflow, faults }: WorkflowEntry): Candidate {
  const inputs = Object.entries(workflow?.inputs ?? {});
  const hint = inputs.map(([key, input]) => (input.default === undefined ? `<${key}>` : `[${key}=…]`)).join(' ');
  const state = workflow ? ({ status: 'active' } as const) : ({ status: 'broken', reason: faults.join(' ') } as const);
  return {
    entry: { name, description, hint: hint || undefined, kind: 'workflow', source, file, ...state },
    resolve(args) {
      const found = findWorkflow(config, name).workflow;
      const labels = source === 'project' ? commandsOf(found) : [];
      const toTrust = labels.map((label) => ({ file: file ?? '', kind: 'commands', label }));
      return { kind: 'workflow', start: workflowCommand(name, found, inputsFromText(found, args)), toTrust };
    },
  };
}

function placeOf({ workspace }: Config, { file }: CommandEntry): string {
  return file === undefined ? 'Deputy' : shownPath(workspace.root, file);
}
