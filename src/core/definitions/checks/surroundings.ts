import { grouped } from '../../grouped.ts';
import { type ConfiguredServer, configuredServers } from '../../settings/mcp-servers.ts';
import type { Workspace } from '../../workspace.ts';
import type { Definition } from '../definition.ts';
import { holdersOfNames } from '../discover.ts';
import { loadDefinitions } from '../load.ts';
import { once } from '../read/entry.ts';
import { findSkills, type Skill, skillsIn } from '../skills.ts';

/** What a definition can refer to. Each part is looked up when it is first needed, once for any number of files. */
export interface Surroundings {
  readonly workspace: Workspace;
  skills(): readonly Skill[];
  servers(): ReadonlyMap<string, ConfiguredServer>;
  /** The definition that holds each name. */
  holders(): ReadonlyMap<string, Definition>;
  /** The definitions with a name, the strongest first. */
  namesakes(name: string): readonly Definition[];
}

/** For a collection that the workspace does not load, `definitions` are its agents and `holder` has its skills. */
export function surroundingsOf(
  workspace: Workspace,
  definitions: () => readonly Definition[] = () => loadDefinitions(workspace),
  holder?: string,
): Surroundings {
  const all = once(definitions);
  const byName = once(() =>
    grouped(
      all().filter(({ ignored }) => !ignored),
      ({ name }) => name,
    ),
  );
  return {
    workspace,
    skills: once(() => [...findSkills(workspace), ...(holder ? skillsIn(holder, '') : [])]),
    servers: once(() => configuredServers(workspace)),
    holders: once(() => holdersOfNames(all())),
    namesakes: (name) => byName().get(name) ?? [],
  };
}
