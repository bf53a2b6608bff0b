// What the sandbox costs an isolated agent, against the same agent with the sandbox turned off.
import { call } from '../test/stand-in/server.ts';
import { agentFile } from '../test/support/project.ts';
import { DEPUTY, type Measured, measure, turnOverhead } from './programs.ts';
import { figure, inTurn, median, table } from './report.ts';
import { sourceFiles, turns, workshop } from './work.ts';

const SIZES = [200, 20_000];

function commandsIn(files: number, isSandboxed: boolean): () => Promise<Measured> {
  const project = workshop({
    ...sourceFiles(files),
    '.claude/agents/fixer.md': agentFile('fixer', { isolation: 'worktree' }),
    '.claude/settings.json': { sandbox: isSandboxed ? { failIfUnavailable: true } : { enabled: false } },
  });
  const allowed = isSandboxed ? [] : ['--allowed-tools', 'Bash'];
  const command = DEPUTY.run('Get to work.', '--agent', 'fixer', '--trust', ...allowed);
  // With its path, permissions do not take the program for one that only reads.
  return () =>
    measure(
      project,
      command,
      turns(21, () => call('Bash', { command: '/bin/true' })),
    );
}

export async function measureSandbox(): Promise<string> {
  const rows: string[][] = [];
  for (const files of SIZES) {
    const results = await inTurn([commandsIn(files, false), commandsIn(files, true)]);
    const row = (label: string, value: (run: Measured) => number): string[] => {
      const [plain = Number.NaN, sandboxed = Number.NaN] = results.map((runs) => median(runs.map(value)));
      return [
        `${label}, ${figure(files)} files`,
        ...[plain, sandboxed, sandboxed - plain].map((ms) => figure(ms, 'ms')),
      ];
    };
    rows.push(
      row('A turn with a command', turnOverhead),
      row('Start to first request', (run) => run.firstRequestMs),
    );
  }
  return table(['Work in a worktree', 'No sandbox', 'Sandbox', 'Its cost'], rows);
}
