// Each feature of the command line at its usual size and at ten times that.
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { call, type Reply } from '../test/stand-in/server.ts';
import { installPlugin } from '../test/support/plugin.ts';
import { agentFile, makeProject, type Project, removeProjects } from '../test/support/project.ts';
import { storeConversations, storeRun } from './history.ts';
import { DEPUTY, deputyCommand, measure, turnOverhead } from './programs.ts';
import { type Growth, growthTable } from './report.ts';
import {
  agentFiles,
  caseFiles,
  changedWorkshop,
  commandFiles,
  fanOut,
  faultFinder,
  manyTools,
  pluginFiles,
  read,
  sourceFiles,
  sourcePath,
  times,
  turns,
  workshop,
} from './work.ts';

const LARGE_BUDGET = ['--max-budget-usd', '1000'];

const timeOf =
  (project: Project, ...args: string[]) =>
  async (): Promise<number> =>
    (await measure(project, deputyCommand(...args))).totalMs;

const startOf =
  (project: Project, ...args: string[]) =>
  async (): Promise<number> =>
    // A review that is answered in prose exits with 3, and is not reused by the next.
    (await measure(project, deputyCommand(...args), undefined, [0, 3])).firstRequestMs;

const callOf =
  (project: Project, reply: Reply, ...options: string[]) =>
  async (): Promise<number> => {
    const script = turns(4, () => reply);
    return turnOverhead(await measure(project, DEPUTY.run('Search.', ...options), script));
  };

const reviewOf =
  (project: Project, findings: number, ...options: string[]) =>
  async (): Promise<number> => {
    const command = deputyCommand('review', '--fresh', '--json', ...LARGE_BUDGET, ...options);
    const { output, totalMs } = await measure(project, command, faultFinder);
    const found = (JSON.parse(output) as { findings: unknown[] }).findings.length;
    if (found !== findings) throw new Error(`The review has ${found} findings, not ${findings}.`);
    return totalMs;
  };

const GROWTHS: Growth[] = [
  {
    things: 'agents',
    usual: 100,
    async prepare(size) {
      const project = workshop(agentFiles(size));
      return {
        '`deputy agents`': timeOf(project, 'agents'),
        '`deputy check`': timeOf(project, 'check'),
        'Start to first request': startOf(project, 'run', 'Hello'),
        '`deputy route`': timeOf(project, 'route', 'Check my change.'),
      };
    },
  },
  {
    things: 'commands',
    usual: 100,
    async prepare(size) {
      const project = workshop(commandFiles(size));
      return {
        '`deputy commands`': timeOf(project, 'commands'),
        '`/name`, to the first request': startOf(project, 'run', '/tidy-7 src'),
      };
    },
  },
  {
    things: 'plugins',
    usual: 20,
    async prepare(size) {
      const project = workshop();
      times(size, (index) => installPlugin(project, `kit-${index}`, pluginFiles()));
      return {
        'Start to first request': startOf(project, 'run', 'Hello'),
        'A Read call': callOf(project, read(project, 0)),
      };
    },
  },
  {
    things: 'MCP tools',
    usual: 120,
    async prepare(size) {
      const project = workshop(manyTools(size));
      return {
        'Start to first request': startOf(project, 'run', 'Hello', '--trust'),
        'A ToolSearch call': callOf(project, call('ToolSearch', { query: 'risky migrations' }), '--trust'),
      };
    },
  },
  {
    things: 'changed files, each with a finding',
    usual: 20,
    async prepare(size) {
      const project = changedWorkshop(size);
      return {
        '`deputy review`': reviewOf(project, size),
        '`deputy review --deep`': reviewOf(project, size, '--deep'),
      };
    },
  },
  {
    things: 'test cases',
    usual: 10,
    async prepare(size) {
      const project = workshop(caseFiles(size));
      return {
        '`deputy eval`, three attempts each': timeOf(project, 'eval', '--fresh', ...LARGE_BUDGET),
      };
    },
  },
  {
    things: 'workflow items',
    usual: 50,
    async prepare(size) {
      const steps = [{ id: 'read', agent: 'reader', prompt: 'Read {{item}}.', forEach: times(size, sourcePath) }];
      const project = workshop({ '.deputy/workflows/each.yaml': { steps } });
      return { '`deputy workflow --batch`': timeOf(project, 'workflow', 'each', '--batch', ...LARGE_BUDGET) };
    },
  },
  {
    things: 'events',
    usual: 1000,
    async prepare(size) {
      const project = workshop();
      const id = await storeRun(project, size);
      const { projectStore } = project.workspace;
      const original = join(project.scratch, 'original');
      cpSync(projectStore, original, { recursive: true });
      return {
        '`deputy show`': timeOf(project, 'show', id),
        '`deputy resume`, to the first request': () => {
          rmSync(projectStore, { recursive: true });
          cpSync(original, projectStore, { recursive: true });
          return startOf(project, 'resume', id, 'Go on.', '--switch-server')();
        },
      };
    },
  },
  {
    things: 'conversations',
    usual: 100,
    async prepare(size) {
      const project = workshop();
      await storeConversations(project, size);
      return {
        '`deputy runs`': timeOf(project, 'runs'),
        '`deputy stats`': timeOf(project, 'stats'),
        'Start to first request': startOf(project, 'run', 'Hello'),
      };
    },
  },
  {
    things: 'files',
    usual: 5000,
    async prepare(size) {
      const isolated = { '.claude/agents/isolated.md': agentFile('isolated', { isolation: 'worktree' }) };
      const project = makeProject({ ...sourceFiles(size), ...isolated }, { git: true });
      project.git('gc', '--quiet');
      project.write(sourcePath(0), 'export const changed = true;\n');
      return {
        'A Grep call': callOf(project, call('Grep', { pattern: 'value_7_7 ' })),
        'A Glob call': callOf(project, call('Glob', { pattern: '**/*.js' })),
        '`deputy review` of the changes, to the request': startOf(project, 'review'),
        'A run in a worktree, with clean-up': timeOf(project, 'run', '@isolated Hello'),
        'For comparison: `git worktree add` and `remove`': async () => {
          const start = performance.now();
          project.git('worktree', 'add', '--detach', '../plain');
          project.git('worktree', 'remove', '../plain');
          return performance.now() - start;
        },
      };
    },
  },
  {
    things: 'subagents',
    usual: 20,
    async prepare(size) {
      const project = workshop();
      const command = DEPUTY.run('Read everything.', ...LARGE_BUDGET);
      return {
        'Five turns each': async () => {
          const { exchanges, totalMs } = await measure(project, command, fanOut(project, size));
          if (exchanges.length !== 2 + size * 5)
            throw new Error(`${size} subagents made ${exchanges.length} requests.`);
          return totalMs;
        },
      };
    },
  },
];

export function measureScale(): Promise<string> {
  return growthTable(GROWTHS, removeProjects);
}
