import { join } from 'node:path';
import * as z from 'zod';
import type { JsonFile } from '../system/json.ts';
import { isComment, readJsonFile } from '../system/json.ts';
import { isRecord, recordOf } from '../system/values.ts';
import type { Workspace } from '../system/workspace.ts';
import { exportedVariables, fillVariables, type Plugin, partFiles } from './plugins.ts';

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const variables = z.record(z.string(), scalar).default({});

/** How to reach a server. `${VAR}` in its texts is not yet expanded. */
export const serverConfig = z.union([
  z.object({
    type: z.literal('stdio').default('stdio'),
    command: z.string().min(1),
    args: z.array(scalar).default([]),
    env: variables,
    cwd: z.string().optional(),
  }),
  z.object({
    type: z.enum(['http', 'streamable-http', 'sse']).default('http'),
    url: z.string().min(1),
    headers: variables,
    /** For a server that lets no client register itself. */
    oauth: z
      .object({
        clientId: scalar.optional(),
        clientSecret: scalar.optional(),
        callbackPort: z.coerce.number().int().min(1).max(65_535).optional(),
        scopes: z.union([z.string(), z.array(z.string()).transform((each) => each.join(' '))]).optional(),
      })
      .default({}),
  }),
]);

export interface ConfiguredServer {
  readonly config: unknown;
  readonly file: string;
  /** Whether the project brought it, so that it needs trust. */
  readonly fromProject: boolean;
}

export interface ConfiguredServers {
  readonly byName: ReadonlyMap<string, ConfiguredServer>;
  /** A sentence for each file of servers that does not parse, whose servers are therefore missing. */
  readonly problems: readonly string[];
}

/** The user's own servers for this project win, then the project's, then the user's for all projects. */
export function configuredServers(
  workspace: Workspace,
  projectFolders: readonly string[],
  settings: readonly JsonFile[],
  plugins: readonly Plugin[],
): ConfiguredServers {
  const { env, claudeHome, home, root } = workspace;
  const user = readJsonFile(join(env.CLAUDE_CONFIG_DIR ? claudeHome : home, '.claude.json'));
  const projects = projectFolders
    .filter((folder) => !plugins.some((plugin) => plugin.root === folder))
    .flatMap((folder) => readJsonFile(join(folder, '.mcp.json')) ?? []);
  const ofPlugins = plugins.flatMap((plugin) => partFiles(plugin, 'mcpServers').map((part) => ({ ...part, plugin })));
  const listed = (file: JsonFile | undefined, holder: unknown, fromProject: boolean): [string, ConfiguredServer][] =>
    Object.entries(recordOf(recordOf(holder).mcpServers))
      .filter(([name, config]) => isRecord(config) || !isComment(name))
      .map(([name, config]) => [name, { config, file: file?.path ?? '', fromProject }]);
  const disabled = settings.flatMap((file) => file.data.disabledMcpjsonServers);
  const shared = projects.flatMap((file) => listed(file, file.data, true));
  return {
    byName: new Map([
      ...ofPlugins.flatMap(({ plugin, file, value }) =>
        Object.entries(recordOf(value.mcpServers ?? value)).map(([name, config]): [string, ConfiguredServer] => [
          `plugin:${plugin.name}:${name}`,
          { config: forPlugin(config, plugin), file: file.path, fromProject: plugin.fromProject },
        ]),
      ),
      ...listed(user, user?.data, false),
      ...shared.filter(([name]) => !disabled.includes(name)).reverse(),
      ...listed(user, recordOf(user?.data.projects)[root], false),
    ]),
    problems: [user, ...projects, ...ofPlugins.map(({ file }) => file)].flatMap((file) =>
      file?.problem ? [`${file.path}, line ${file.problem.line}: not valid JSON (${file.problem.message}).`] : [],
    ),
  };
}

/** Fills in a plugin's variables, and hands them to the program that it starts. */
function forPlugin(config: unknown, plugin: Plugin): unknown {
  const filled: unknown = JSON.parse(JSON.stringify(config), (_key, value: unknown) =>
    typeof value === 'string' ? fillVariables(value, plugin.variables) : value,
  );
  if (!isRecord(filled) || !filled.command) return filled;
  return { ...filled, env: { ...exportedVariables(plugin), ...recordOf(filled.env) } };
}
