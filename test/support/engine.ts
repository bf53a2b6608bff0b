import { rgPath } from '@vscode/ripgrep';
import { expect, onTestFinished } from 'vitest';
import type { Documents, EarlierProvider, Host, OAuthHost } from '../../src/core/context/host.ts';
import { Engine } from '../../src/core/engine.ts';
import type { Endpoint } from '../../src/core/model/endpoint.ts';
import type { Provider } from '../../src/core/model/provider.ts';
import { serverProvider } from '../../src/core/model/server-provider.ts';
import type { Limits } from '../../src/core/runs/conversation/conversation.ts';
import type { Command, StartCommand } from '../../src/protocol/commands.ts';
import type { EventOf, RunEvent } from '../../src/protocol/events.ts';
import type { Answer, Prompt } from '../../src/protocol/prompts.ts';
import type { RunTree } from '../../src/protocol/tree.ts';
import type { Script, StandIn, StandInOptions } from '../stand-in/server.ts';
import { useStandIn } from './api.ts';
import type { Project } from './project.ts';

export interface EngineOptions {
  readonly ripgrep?: string;
  /** Plays the user. Without it nobody can be asked; when it gives undefined the prompt keeps waiting. */
  readonly answer?: (prompt: Prompt) => Answer | undefined | Promise<Answer | undefined>;
  readonly limits?: Partial<Limits>;
  readonly documents?: Documents;
  readonly oauth?: OAuthHost;
  readonly language?: Host['language'];
  readonly standIn?: StandInOptions;
  readonly endpoint?: Partial<Endpoint>;
  /** Plays the front end's choice of a provider. `connect` gives one for the stand-in, or for another endpoint. */
  readonly provider?: (
    connect: (other?: Partial<Endpoint>) => Provider,
    earlier?: EarlierProvider,
  ) => Promise<Provider>;
  /** Otherwise a request that the stand-in rejects fails the test. */
  readonly allowRejections?: boolean;
}

export interface TestEngine {
  readonly engine: Engine;
  readonly host: Host;
  readonly api: StandIn;
  /** Every prompt that was shown. */
  readonly prompts: Prompt[];
  /** Sends a command, or a text as a new chat, and waits until the run has ended or paused. */
  readonly run: (command: Command | string, more?: Partial<StartCommand>) => Promise<RunTree>;
  /** Runs one subagent as a conversation of its own. */
  readonly launch: (agent: string, task?: string, more?: Partial<StartCommand>) => Promise<RunTree>;
  readonly eventsOf: <Type extends RunEvent['type']>(runId: string, type: Type) => EventOf<Type>[];
}

/** A real engine on a project, talking to a stand-in. Both close when the test has finished. */
export async function useEngine(project: Project, script: Script, options: EngineOptions = {}): Promise<TestEngine> {
  const api = await useStandIn(script, options.standIn);
  const advice = { key: 'Set the key.', url: 'Set the address.', model: 'Pick a model.' };
  const endpoint = { url: api.url, key: api.env.ANTHROPIC_API_KEY, advice, ...options.endpoint };
  const connect = (other?: Partial<Endpoint>) => serverProvider({ ...endpoint, ...other }, project.workspace);
  const provider = connect();
  const host = {
    interactive: options.answer !== undefined,
    documents: options.documents ?? { unsaved: () => undefined, replace: async () => false },
    provider: async (earlier?: EarlierProvider) => options.provider?.(connect, earlier) ?? provider,
    oauth: options.oauth,
    language: options.language,
    ripgrep: async () => options.ripgrep ?? rgPath,
    git: async () => ({ path: 'git' }),
  };
  const engine = new Engine(project.workspace, host, () => options.limits ?? {});
  onTestFinished(async () => {
    await engine.close();
    if (!options.allowRejections) expect(api.rejected).toEqual([]);
  });

  const prompts: Prompt[] = [];
  const play = async (prompt: Prompt): Promise<void> => {
    const answer = await options.answer?.(prompt);
    const waits = engine.prompts().includes(prompt);
    if (answer && waits) await engine.send({ type: 'answer', runId: prompt.runId, promptId: prompt.id, answer });
  };
  engine.subscribe((update) => {
    for (const prompt of update.type === 'prompts' ? update.prompts : []) {
      if (!prompts.includes(prompt) && prompts.push(prompt)) void play(prompt);
    }
  });

  const run: TestEngine['run'] = async (what, more) => {
    const command = typeof what === 'string' ? { type: 'chat', content: what } : what;
    return engine.settled(await engine.send({ ...command, ...more } as Command));
  };
  return {
    engine,
    host,
    api,
    prompts,
    run,
    launch: (agent, task = 'Do your work.', more) => run({ type: 'launch', agent, task }, more),
    eventsOf: (runId, type) =>
      engine.events(runId).filter((event): event is EventOf<typeof type> => event.type === type),
  };
}
