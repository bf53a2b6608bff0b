import { existsSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { builtInDefinitions } from '../../config/agents/built-in/index.ts';
import { loadAgentFile } from '../../config/agents/load.ts';
import type { Origin } from '../../config/agents/read/entries.ts';
import type { Config } from '../../config/config.ts';
import { agentsFrom, readConfig } from '../../config/config.ts';
import { skillsIn } from '../../config/skills.ts';
import { filesBelow, isMarkdown } from '../../system/files.ts';
import { once } from '../../system/values.ts';

export interface CheckContext {
  readonly origin: Origin;
  readonly config: Config;
}

/** The folder named `agents` that a file is in or below. */
export function agentsFolderOf(file: string): string | undefined {
  const mark = [`${sep}.claude${sep}agents${sep}`, `${sep}agents${sep}`].find((each) => file.includes(each));
  return mark && file.slice(0, file.lastIndexOf(mark) + mark.length - 1);
}

/** Tells for any agent file, also one of another project or of a plugin being written, what it is checked against. */
export function checkContexts(own: Config): (file: string) => CheckContext {
  const foreign = new Map<string | undefined, CheckContext>();
  return (file) => {
    const source = own.sources.find(({ folder }) => file.startsWith(join(folder, 'agents') + sep));
    if (source) return { origin: { source: source.kind, plugin: source.plugin, file }, config: own };
    const folder = agentsFolderOf(file);
    const found = foreign.get(folder) ?? foreignContext(own, folder);
    foreign.set(folder, found);
    return { origin: { ...found.origin, file }, config: found.config };
  };
}

/** The context of a folder of agents that the workspace does not load. */
function foreignContext(own: Config, folder: string | undefined): CheckContext {
  if (folder === undefined) return { origin: { source: 'project' }, config: own };
  const holder = dirname(folder);
  if (basename(holder) === '.claude') {
    const root = dirname(holder);
    return { origin: { source: 'project' }, config: readConfig({ ...own.workspace, root, folders: [root] }) };
  }
  const isPlugin = existsSync(join(holder, '.claude-plugin'));
  const origin: Origin = isPlugin ? { source: 'plugin', plugin: basename(holder) } : { source: 'project' };
  const agents = agentsFrom(() => [
    ...filesBelow(folder, isMarkdown).map(({ path }) => loadAgentFile(path, origin)),
    ...builtInDefinitions(),
  ]);
  return { origin, config: { ...own, ...agents, skills: once(() => [...own.skills(), ...skillsIn(holder, '')]) } };
}
