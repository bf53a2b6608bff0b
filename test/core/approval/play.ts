import type { Answer, Answers } from '../../../src/protocol/prompts.ts';
import { allResults, byTurn, call, type Reply, type ToolResult } from '../../stand-in/server.ts';
import { type EngineOptions, type TestEngine, useEngine } from '../../support/engine.ts';
import type { Project } from '../../support/project.ts';

export const bash = (command: string): Reply => call('Bash', { command });
export const read = (path: string): Reply => call('Read', { file_path: path });
export const write = (path: string, content = 'new'): Reply => call('Write', { file_path: path, content });
export const edit = (path: string): Reply => call('Edit', { file_path: path, old_string: 'old', new_string: 'new' });

export const choose = (choice: Answers['permission']['choice'], reason?: string) => (): Answer => ({
  kind: 'permission',
  choice,
  reason,
});

export interface Played extends TestEngine {
  readonly id: string;
  /** What the model was told of each call. */
  readonly results: ToolResult[];
  readonly refused: boolean[];
}

/** Runs the agent `helper`, whose model makes these calls one after another. */
export async function play(project: Project, calls: Reply[], options?: EngineOptions): Promise<Played> {
  const deputy = await useEngine(project, byTurn(...calls, 'Done.'), options);
  const { id } = await deputy.launch('helper');
  const last = deputy.api.requests.at(-1);
  const results = last ? allResults(last) : [];
  return { ...deputy, id, results, refused: results.map((result) => result.isError) };
}
