import type { Command } from 'commander';
import type { Explanation } from '../../core/authoring/explain.ts';
import type { AgentEntry } from '../../core/config/index.ts';
import { shownPath } from '../../core/system/paths.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { headline } from '../../protocol/format.ts';
import { configOf, type ProjectOptions } from '../options.ts';
import { printJson, printText } from '../print.ts';

export function declare(program: Command): void {
  program
    .command('agents')
    .description('list every agent that was found, or explain one')
    .argument('[name]', 'the agent to explain')
    .option('--agents <json>', 'more agents: {"name": {"description": ..., "prompt": ...}}')
    .option('--no-project-config', "ignore the project's settings, servers and agents")
    .option('--json', 'print the agents as JSON')
    .action(agents);
}

export async function agents(name: string | undefined, options: ProjectOptions & { json?: boolean }): Promise<void> {
  const { discoverAgents } = await import('../../core/config/index.ts');
  const config = await configOf(options);
  const { workspace } = config;
  const all = discoverAgents(config);
  const named = all.filter((entry) => name === undefined || entry.name === name);
  if (name === undefined || (options.json && named.length > 0 && !named.some(isActive))) {
    if (options.json) printJson(named.map(rowOf));
    else printText(listing(workspace, named));
    return;
  }
  const { explainAgent } = await import('../../core/authoring/explain.ts');
  const { endpointFromEnvironment } = await import('../../core/model/index.ts');
  const explanation = explainAgent(config, name, endpointFromEnvironment(process.env));
  const entries = all.filter((entry) => entry.name === explanation.name);
  const rows = entries.map((entry) => ({
    ...rowOf(entry),
    ...(isActive(entry) && { explanation: explanation.sections }),
  }));
  if (options.json) printJson(rows);
  else printText(explanationText(explanation));
}

function isActive({ status }: AgentEntry): boolean {
  return status === 'active';
}

function rowOf({ name, description, source, file, status, reason, agent }: AgentEntry): object {
  const { model = 'inherit', tools = agent ? ['*'] : [], disallowedTools = [] } = agent ?? {};
  const granted = tools.filter(
    (rule) => !disallowedTools.some((denied) => rule === denied || rule.startsWith(`${denied}(`)),
  );
  return { name, description, source, file: file ?? null, status, reason, model, tools: granted, disallowedTools };
}

function listing({ root }: Workspace, entries: readonly AgentEntry[]): string {
  const width = Math.min(32, Math.max(...entries.map(({ name }) => name.length)));
  const lines = entries.flatMap(({ name, description, source, file, status, reason, agent }, index) => {
    const heading = source === entries[index - 1]?.source ? [] : [...(index > 0 ? [''] : []), source];
    const model = headline(agent?.model ?? 'inherit', 30).padEnd(8);
    const detail = reason
      ? `${file ? `${shownPath(root, file)}: ` : ''}${reason}`
      : `${model} ${headline(description, 70)}`;
    return [...heading, `  ${name.padEnd(width)}  ${status.padEnd(8)}  ${detail}`];
  });
  return lines.join('\n');
}

function explanationText({ name, description, sections }: Explanation): string {
  const lines = sections.flatMap(({ title, facts }) =>
    facts.map(({ text, from }, index) => `${(index === 0 ? title : '').padEnd(17)}${text}${from ? `  (${from})` : ''}`),
  );
  return [`${name}: ${headline(description, 200)}`, '', ...lines].join('\n');
}
