// Checks of the models, tools and skills that an agent names. A missing one is reported, and the agent still runs.

import { statSync } from 'node:fs';
import { MODEL_ALIASES } from '../../../protocol/choices.ts';
import { toolSafeName } from '../../../protocol/format.ts';
import type { Agent, McpServerUse } from '../../config/agents/agent.ts';
import { CLAUDE_CODE_TOOLS, FORMER_TOOLS, misspeltTool, TOOL_NAMES } from '../../config/agents/tool-names.ts';
import type { Config } from '../../config/config.ts';
import type { Hook } from '../../config/hooks/hook.ts';
import { serverConfig } from '../../config/mcp-servers.ts';
import { fullName } from '../../config/names.ts';
import { readProviders } from '../../config/providers.ts';
import { skillFor } from '../../config/skills/discover.ts';
import { factsOf, successorOf } from '../../model/catalogue.ts';
import { isSymbolic, splitName, withoutWindow } from '../../model/names.ts';
import { attempt } from '../../system/errors.ts';
import { shownPath } from '../../system/paths.ts';
import { didYouMean, nearest } from '../../system/spelling.ts';
import { hookScripts } from '../hook-scripts.ts';

export interface ReferenceProblem {
  readonly severity: 'warning' | 'info';
  readonly code: string;
  /** The text that it is about. */
  readonly word: string;
  readonly message: string;
  /** What to write instead. */
  readonly meant?: string;
}

/** What an agent names that is missing. The run itself reports on servers and on a retired model. */
export function launchWarnings(config: Config, agent: Agent): string[] {
  const problems = [
    ...(agent.tools ?? []).flatMap((rule) => checkTool(rule.replace(/\(.*/s, ''), false)),
    ...agent.skills.flatMap((skill) => checkSkill(skill, agent.name, config)),
    ...agent.hooks.flatMap((hook) => checkScripts(hook, config)),
  ];
  return [...new Set(problems.map(({ message }) => message))];
}

function warning(code: string, word: string, message: string, meant?: string): ReferenceProblem[] {
  return [{ severity: 'warning', code, word, message: message + didYouMean(meant), meant }];
}

export function checkModel(model: string): ReferenceProblem[] {
  const name = withoutWindow(model);
  const successor = successorOf(name);
  if (name === 'inherit' || isSymbolic(name) || (factsOf(name) && !successor)) return [];
  if (successor) {
    const message = `${model} is retired, so the agent runs on ${successor}.`;
    return [{ severity: 'warning', code: 'retired-model', word: model, message, meant: successor }];
  }
  const described = /\s/.test(model) ? MODEL_ALIASES.find((alias) => model.toLowerCase().includes(alias)) : undefined;
  const meant = nearest(model, [...MODEL_ALIASES, 'inherit']) ?? described;
  if (meant || /\s/.test(model)) return warning('unknown-model', model, `"${model}" is not a model.`, meant);
  const message = `Deputy does not know the model "${model}", and sends that id to the server as it is.`;
  return [{ severity: 'info', code: 'unknown-model', word: model, message }];
}

/** `deputy.model`. Each user names their own providers, so a shared file can name one that is missing here. */
export function checkDeputyModel(model: string, config: Config): ReferenceProblem[] {
  const [provider, id] = splitName(model);
  if (!provider) return checkModel(model);
  const names = providerNames(config);
  if (names.includes(provider)) return [];
  const message = `You have no provider "${provider}", so the id "${model}" goes to your default provider.`;
  const meant = nearest(provider, names);
  return warning('missing-provider', model, message, meant && `${meant}/${id}`);
}

/** An agent's `model`, which Claude Code reads too. */
export function checkAgentModel(model: string, config: Config): ReferenceProblem[] {
  if (!providerNames(config).includes(splitName(model)[0])) return checkModel(model);
  const message = `Claude Code cannot run this model. To use it only in Deputy, write deputy: { model: ${model} }.`;
  return [{ severity: 'info', code: 'provider-model', word: model, message }];
}

function providerNames({ workspace }: Config): string[] {
  return [...(attempt(() => readProviders(workspace))?.keys() ?? [])];
}

/** An item of `tools`, or with `denies` of `disallowedTools`. */
export function checkTool(tool: string, denies: boolean): ReferenceProblem[] {
  if (tool.startsWith('mcp__') || tool === '*' || TOOL_NAMES.some(({ name }) => name === tool)) return [];
  const successor = FORMER_TOOLS.get(tool);
  if (denies && (successor || CLAUDE_CODE_TOOLS.has(tool))) return [];
  if (successor) {
    const message = `${tool} is no longer a tool. ${successor} does its work.`;
    return [{ severity: 'warning', code: 'former-tool', word: tool, message, meant: successor }];
  }
  if (CLAUDE_CODE_TOOLS.has(tool)) {
    return [{ severity: 'info', code: 'claude-code-only', word: tool, message: `Only Claude Code has ${tool}.` }];
  }
  if (/^all$/i.test(tool)) return warning('unknown-tool', tool, 'For every tool, leave `tools` out.');
  return warning('unknown-tool', tool, `There is no tool named "${tool}".`, misspeltTool(tool));
}

/** The server of a tool such as `mcp__github__search`. */
export function checkToolServer(tool: string, own: readonly McpServerUse[], config: Config): ReferenceProblem[] {
  const [prefix, server = '*'] = tool.split('__');
  if (prefix !== 'mcp' || server.includes('*')) return [];
  const names = [...own.map(({ name }) => name), ...config.servers().byName.keys()].map((name) => toolSafeName(name));
  if (names.some((name) => `${tool}__`.startsWith(`mcp__${name}__`))) return [];
  const near = nearest(server, names);
  const meant = near && tool.replace(`__${server}`, () => `__${near}`);
  return warning('missing-server', tool, `No MCP server named "${server}" is configured.`, meant);
}

export function checkServer({ name, inline }: McpServerUse, config: Config): ReferenceProblem[] {
  if (inline !== undefined) {
    if (serverConfig.safeParse(inline).success) return [];
    return warning(
      'invalid-server',
      name,
      `The server "${name}" needs a \`command\` with a list of \`args\`, or a \`url\`.`,
    );
  }
  if (config.servers().byName.has(name)) return [];
  const meant = nearest(name, config.servers().byName.keys());
  return warning('missing-server', name, `No MCP server named "${name}" is configured.`, meant);
}

export function checkSkill(name: string, agent: string, config: Config): ReferenceProblem[] {
  const skill = skillFor(config.skills(), agent, name);
  if (skill?.modelInvocable) return [];
  if (skill)
    return warning('missing-skill', name, `The skill "${name}" disables model invocation, so it is not loaded.`);
  return warning(
    'missing-skill',
    name,
    `There is no skill named "${name}".`,
    nearest(
      name,
      config.skills().map((each) => each.name),
    ),
  );
}

export function checkDelegate(name: string, usedBy: string, config: Config): ReferenceProblem[] {
  if (name.includes('*') || fullName(name, config.agentsByName().keys(), usedBy)) return [];
  return warning(
    'missing-agent',
    name,
    `There is no agent named "${name}".`,
    nearest(name, config.agentsByName().keys()),
  );
}

export function checkScripts({ action, plugin }: Hook, { workspace }: Config): ReferenceProblem[] {
  if (action.type !== 'command') return [];
  const command = action.args
    ? [action.command, ...action.args].map((word) => (/\s/.test(word) ? `"${word}"` : word)).join(' ')
    : action.command;
  return hookScripts(workspace, command, plugin?.variables.CLAUDE_PLUGIN_ROOT).flatMap(({ word, path, direct }) => {
    const shown = shownPath(workspace.root, path);
    const mode = attempt(() => statSync(path).mode);
    if (mode === undefined) return warning('missing-script', word, `The hook's script ${shown} does not exist.`);
    if (!direct || process.platform === 'win32' || (mode & 0o111) !== 0) return [];
    return warning('script-not-executable', word, `The hook's script is not executable. Run: chmod +x ${shown}`);
  });
}
