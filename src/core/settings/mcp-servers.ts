import { join } from 'node:path';
import * as z from 'zod';
import type { Workspace } from '../workspace.ts';
import { type JsonFile, projectFolders, readJsonFile, readSettingsFiles } from './files.ts';
import { recordOf } from './layer.ts';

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
  }),
]);

export interface ConfiguredServer {
  readonly config: unknown;
  readonly file: string;
  /** Whether the project brought it, so that it needs trust. */
  readonly fromProject: boolean;
}

/** The servers by name: the user's own for this project win, then the project's, then the user's for all projects. */
export function configuredServers(workspace: Workspace): Map<string, ConfiguredServer> {
  const user = userFile(workspace);
  const listed = (file: JsonFile | undefined, holder: unknown, fromProject: boolean): [string, ConfiguredServer][] =>
    Object.entries(recordOf(recordOf(holder).mcpServers)).map(([name, config]) => [
      name,
      { config, file: file?.path ?? '', fromProject },
    ]);
  const disabled = readSettingsFiles(workspace).flatMap((file) => file.data.disabledMcpjsonServers);
  const project = projectFiles(workspace).flatMap((file) => listed(file, file.data, true));
  return new Map([
    ...listed(user, user?.data, false),
    ...project.filter(([name]) => !disabled.includes(name)).reverse(),
    ...listed(user, recordOf(user?.data.projects)[workspace.root], false),
  ]);
}

/** A sentence for each file of servers that does not parse, whose servers are therefore missing. */
export function serverFileProblems(workspace: Workspace): string[] {
  return [userFile(workspace), ...projectFiles(workspace)].flatMap((file) =>
    file?.problem ? [`${file.path}, line ${file.problem.line}: not valid JSON (${file.problem.message}).`] : [],
  );
}

function userFile(workspace: Workspace): JsonFile | undefined {
  return readJsonFile(join(workspace.env.CLAUDE_CONFIG_DIR ? workspace.claudeHome : workspace.home, '.claude.json'));
}

function projectFiles(workspace: Workspace): JsonFile[] {
  return projectFolders(workspace).flatMap((folder) => readJsonFile(join(folder, '.mcp.json')) ?? []);
}
