// The configuration as an attempt at a test case sees it.

import type { TestSetup } from '../../protocol/test-setup.ts';
import { isInside } from '../system/paths.ts';
import { once } from '../system/values.ts';
import type { Agent } from './agents/agent.ts';
import { type Definition, parseAgentFile } from './agents/definition.ts';
import { agentsFrom, type Config, withSource } from './config.ts';
import { pluginAt } from './plugins.ts';
import { rulesFrom } from './rules.ts';
import type { Settings } from './settings/settings.ts';
import { pluginSource } from './sources.ts';

const derived = new WeakMap<Config, WeakMap<TestSetup, Config>>();

export function configUnder(test: TestSetup | undefined, config: Config): Config {
  if (!test) return config;
  const known = derived.get(config) ?? new WeakMap<TestSetup, Config>();
  const result = known.get(test) ?? derive(test, config);
  derived.set(config, known.set(test, result));
  return result;
}

/** A test has no memory: the notes live outside its folder, and one attempt would learn from another. */
export function agentUnder(test: TestSetup | undefined, agent: Agent): Agent {
  if (!test) return agent;
  const prompt = [agent.prompt, test.appendSystemPrompt].filter(Boolean).join('\n\n');
  return { ...agent, prompt, memory: undefined, hooks: test.routing ? [] : agent.hooks };
}

function derive(test: TestSetup, base: Config): Config {
  const { plugin } = test;
  const config = plugin
    ? withSource(base, pluginSource({ ...pluginAt(base.workspace, plugin.folder), name: plugin.name }))
    : base;
  return {
    ...config,
    ...agentsFrom(() => withVersions(config.definitions(), test)),
    settings: once(() => settingsUnder(test, config)),
    // As in Claude Code, a plugin's suite gets mocks and not the plugin's real servers.
    servers: test.routing ? () => ({ byName: new Map(), problems: [] }) : base.servers,
  };
}

/** A replaced file keeps its rank among the definitions. A file that is no longer on disk goes first. */
function withVersions(definitions: readonly Definition[], { agents = [], plugin }: TestSetup): Definition[] {
  const versions = new Map(agents.map(({ file, text }) => [file, text]));
  const replaced = definitions.flatMap((definition) => {
    const { file = '', source } = definition;
    const text = versions.get(file);
    if (!versions.delete(file)) return definition;
    return text === undefined
      ? []
      : parseAgentFile(text, { file, source, plugin: definition.plugin, variables: definition.variables });
  });
  const restored = [...versions].flatMap(([file, text]) => {
    if (text === undefined) return [];
    const isPlugins = plugin && isInside(`${plugin.folder}/agents`, file);
    return parseAgentFile(
      text,
      isPlugins ? { file, source: 'plugin', plugin: plugin.name } : { file, source: 'project' },
    );
  });
  return [...restored, ...replaced];
}

function settingsUnder({ deny = [], env, routing, folder }: TestSetup, config: Config): Settings {
  const settings = config.settings();
  return {
    ...settings,
    deny: [...settings.deny, ...rulesFrom(deny, 'the test case', config.workspace.root)],
    env: { ...settings.env, ...env },
    hooks: routing ? [] : settings.hooks,
    // Nobody watches a test, so even a command that a rule approves stays in the sandbox.
    sandbox: folder ? { ...settings.sandbox, enabled: settings.sandbox.enabled ?? true } : settings.sandbox,
  };
}
