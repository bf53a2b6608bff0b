// Deputy's command line and Claude Code, in turn, on the same work.
import { cpSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ALIASES, factsOf } from '../src/core/model/catalogue.ts';
import { spendOf } from '../src/core/model/pricing.ts';
import type { Model } from '../src/core/model/provider.ts';
import { call, delegate, type Reply, type Script, systemText, toolNames, turnOf } from '../test/stand-in/server.ts';
import { hasTestData, unpack } from '../test/support/data.ts';
import { agentFile, type Files, makeProject, type Project } from '../test/support/project.ts';
import { DEPUTY, type Measured, measure, type Program, turnOverhead } from './programs.ts';
import { figure, inTurn, isChosen, median, table } from './report.ts';
import {
  agentsAndSkills,
  bookshop,
  editing,
  fanOut,
  ISOLATED_READER_FILE,
  manyTools,
  read,
  sourceFiles,
  turns,
  workshop,
} from './work.ts';

interface Row {
  readonly label: string;
  readonly unit: string;
  readonly value: (run: Measured) => number;
  /** How many times smaller Deputy's value should be; for a percentage, how large. */
  readonly target?: number;
}

interface Work {
  /** Sets up a project, and gives the function that does the work there once. */
  readonly prepare: (program: Program) => () => Promise<Measured>;
  /** How many requests a run must make to count. */
  readonly requests?: number;
  readonly rows: readonly Row[];
}

const REVIEWER = 'You review code for bugs.';
/** A second to the first token, and then 50 words a second. */
const REAL_PACE = { delayMs: 1000, wordDelayMs: 20 };
const FINDING = { file: 'src/cart.js', line: 9, severity: 'high', summary: 'The subtotal ignores quantities.' };

/** Takes the fewest steps that a program leaves open: it reads the file only if it has not been shown it. */
function shortestReview(file: string): Script {
  return (request) => {
    if (!systemText(request).includes(REVIEWER)) {
      return turnOf(request) > 1
        ? FINDING.summary
        : delegate('code-reviewer', `Review ${file}`, { run_in_background: false });
    }
    if (!JSON.stringify(request.messages).includes('sum += item.price')) return call('Read', { file_path: file });
    return toolNames(request).includes('ReportFindings')
      ? call('ReportFindings', { findings: [FINDING] })
      : FINDING.summary;
  };
}

const kilobytes = (index: number) => (run: Measured) => (run.exchanges[index]?.bytes ?? Number.NaN) / 1000;

function cachedShare({ exchanges }: Measured): number {
  const sum = (field: 'input_tokens' | 'cache_read_input_tokens' | 'cache_creation_input_tokens'): number =>
    exchanges.reduce((total, { usage }) => total + (usage?.[field] ?? 0), 0);
  const cached = sum('cache_read_input_tokens');
  return (100 * cached) / (cached + sum('input_tokens') + sum('cache_creation_input_tokens'));
}

/** Work in the repository of 200 modules. */
function inWorkshop(script: (project: Project) => Script, ...options: string[]): Work['prepare'] {
  return inWorkshopWith(() => ({}), script, ...options);
}

function inWorkshopWith(
  files: () => Files,
  script: (project: Project) => Script,
  ...options: string[]
): Work['prepare'] {
  return (program) => {
    const project = workshop(files());
    return () => measure(project, program.run('Get to work.', ...options), script(project));
  };
}

const firstRequestMs = (run: Measured): number => run.firstRequestMs;

/** From the end of one reply to the next request. */
const waitAfter =
  (index: number) =>
  ({ exchanges }: Measured) =>
    (exchanges[index + 1]?.receivedAt ?? Number.NaN) - (exchanges[index]?.endedAt ?? Number.NaN);

/** In cents, at the stand-in's count of tokens and Sonnet's prices. */
function costOf({ exchanges }: Measured): number {
  const price = factsOf(ALIASES.sonnet)?.price;
  const spends = exchanges.map(({ usage }) =>
    spendOf(
      { price } as Model,
      {
        inputTokens: usage?.input_tokens ?? 0,
        outputTokens: usage?.output_tokens ?? 0,
        cacheReadTokens: usage?.cache_read_input_tokens ?? 0,
        cacheWriteTokens: usage?.cache_creation_input_tokens ?? 0,
      },
      '5m',
    ),
  );
  return spends.reduce((sum, { costUsd }) => sum + (costUsd ?? Number.NaN), 0) * 100;
}

function turnWith(tool: string, target: number, reply: (project: Project, turn: number) => Reply): Work {
  return {
    prepare: inWorkshop(
      (project) => turns(51, (turn) => reply(project, turn)),
      '--allowed-tools',
      'Grep,Bash(echo:*),Bash(getconf:*)',
    ),
    requests: 51,
    rows: [{ label: `Overhead of a turn with ${tool}`, unit: 'ms', value: turnOverhead, target }],
  };
}

const WORK: Work[] = [
  {
    prepare(program) {
      const project = bookshop({
        '.claude/agents/code-reviewer.md': agentFile('code-reviewer', { tools: 'Read, Grep, Glob' }, REVIEWER),
      });
      return () => measure(project, program.review('src/cart.js'), shortestReview(project.path('src/cart.js')));
    },
    rows: [
      { label: 'Review of a file: requests', unit: '', value: (run) => run.exchanges.length, target: 4 },
      {
        label: 'Review of a file: bytes sent',
        unit: 'KB',
        value: (run) => run.exchanges.reduce((sum, { bytes }) => sum + bytes, 0) / 1000,
      },
    ],
  },
  {
    prepare: inWorkshop((project) => fanOut(project, 1)),
    requests: 7,
    rows: [
      { label: 'First request: main conversation', unit: 'KB', value: kilobytes(0), target: 5 },
      { label: 'First request: subagent with Read, Grep and Glob', unit: 'KB', value: kilobytes(1), target: 4 },
    ],
  },
  turnWith('Read', 4, read),
  turnWith('Grep (200 files)', 1.5, (_, turn) => call('Grep', { pattern: `value_${turn}_7 ` })),
  turnWith('Bash', 1.5, (_, turn) => call('Bash', { command: `echo ${turn}` })),
  turnWith('Bash, for a program that may write', 1, (_, turn) =>
    call('Bash', { command: `getconf PAGESIZE # ${turn}` }),
  ),
  {
    prepare: inWorkshop(editing, '--permission-mode', 'acceptEdits'),
    requests: 52,
    rows: [{ label: 'Overhead of a turn with Edit', unit: 'ms', value: turnOverhead, target: 3 }],
  },
  {
    prepare: inWorkshopWith(
      () => sourceFiles(200, 160),
      (project) => turns(81, (turn) => read(project, turn)),
    ),
    requests: 81,
    rows: [
      {
        label: 'Overhead of a turn after 60 reads of 8 KB',
        unit: 'ms',
        value: (run) => turnOverhead({ ...run, exchanges: run.exchanges.slice(60) }),
        target: 3,
      },
    ],
  },
  {
    prepare: inWorkshop((project) => fanOut(project, 4, {}, { wordDelayMs: 75 })),
    requests: 2 + 4 * 5,
    rows: [
      {
        label: "First of four streaming Agent calls to its subagent's request",
        unit: 'ms',
        value: ({ exchanges: [main, child] }) => (child?.receivedAt ?? Number.NaN) - (main?.firstCallAt ?? Number.NaN),
        target: 1,
      },
    ],
  },
  {
    prepare: inWorkshopWith(
      () => ({ ...sourceFiles(10_000, 4), ...ISOLATED_READER_FILE }),
      (project) => fanOut(project, 1, { calls: [], text: 'Done.' }),
    ),
    requests: 3,
    rows: [{ label: "An isolated agent's first request, 10,000 files", unit: 'ms', value: waitAfter(0), target: 2 }],
  },
  {
    prepare: (program) =>
      inWorkshopWith(
        () => manyTools(120),
        () => () => 'Done.',
        ...program.trusting,
      )(program),
    requests: 1,
    rows: [{ label: 'First request with 120 MCP tools', unit: 'KB', value: kilobytes(0), target: 2 }],
  },
  {
    prepare: inWorkshopWith(
      () => agentsAndSkills(200),
      () => () => 'Done.',
    ),
    requests: 1,
    rows: [
      { label: 'First request with 200 agents and 200 skills', unit: 'KB', value: kilobytes(0), target: 3 },
      { label: 'Process start to that request', unit: 'ms', value: firstRequestMs, target: 1.3 },
    ],
  },
  {
    prepare: inWorkshop((project) => fanOut(project, 4, REAL_PACE, REAL_PACE, 60)),
    requests: 2 + 4 * 5,
    rows: [
      { label: "A whole task at a model's pace: time", unit: 'ms', value: (run) => run.totalMs },
      { label: "A whole task at a model's pace: cost", unit: '¢', value: costOf },
    ],
  },
  {
    prepare: inWorkshop((project) => fanOut(project, 32)),
    requests: 2 + 32 * 5,
    rows: [
      {
        label: '32 subagents of 5 turns: time',
        unit: 'ms',
        value: (run) => run.totalMs - run.firstRequestMs,
        target: 4,
      },
      { label: '32 subagents of 5 turns: peak memory', unit: 'MB', value: (run) => run.peakMegabytes, target: 1.7 },
    ],
  },
  {
    prepare: inWorkshop(() => () => 'Done.', '--agent', 'reader'),
    requests: 1,
    rows: [{ label: 'Process start to first request', unit: 'ms', value: firstRequestMs, target: 1.3 }],
  },
  {
    prepare: inWorkshop((project) => turns(30, (turn) => read(project, turn))),
    requests: 30,
    rows: [{ label: 'Input read from the cache over 30 turns', unit: '%', value: cachedShare, target: 90 }],
  },
];

const CHECK_REAL_FILES: Work = {
  prepare(program) {
    const project = makeProject();
    const agents = project.path('.claude/agents');
    const source = unpack('real-agents');
    const files = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.md'));
    for (const [index, file] of files.entries()) cpSync(join(source, file), join(agents, `${index}-${basename(file)}`));
    return () => measure(project, program.check(agents), undefined, [0, 1]);
  },
  rows: [{ label: 'Checking 886 real agent files', unit: 'ms', value: (run) => run.totalMs, target: 1 }],
};

export async function comparePrograms(peer: Program | undefined): Promise<string> {
  if (!hasTestData) console.error('DEPUTY_TEST_DATA is not set, so the check of real agent files is left out.');
  const lines: string[][] = [];
  for (const { prepare, requests, rows } of hasTestData ? [...WORK, CHECK_REAL_FILES] : WORK) {
    if (!rows.some(({ label }) => isChosen(label))) continue;
    console.error(rows[0]?.label);
    const [ours = [], theirs = []] = await inTurn((peer ? [DEPUTY, peer] : [DEPUTY]).map(prepare));
    const odd = [...ours, ...theirs].find((run) => requests !== undefined && run.exchanges.length !== requests);
    if (odd) throw new Error(`A run made ${odd.exchanges.length} requests, and the work takes ${requests}.`);
    for (const row of rows) lines.push(line(row, median(ours.map(row.value)), median(theirs.map(row.value))));
  }
  return table(['Work', 'Deputy', 'Claude Code', 'Ratio', 'Target'], lines);
}

function line({ label, unit, target }: Row, ours: number, theirs: number): string[] {
  const isShare = unit === '%';
  const score = isShare ? ours : theirs / ours;
  const shown = (value: number, suffix: string): string => (Number.isNaN(value) ? '' : figure(value, suffix));
  const verdict = Number.isNaN(score) || score >= (target ?? 0) ? '' : ' (missed)';
  const goal = target === undefined ? '' : `${target}${isShare ? '%' : '×'}${verdict}`;
  return [
    label,
    shown(ours, unit),
    shown(theirs, unit),
    isShare || Number.isNaN(score) ? '' : `${score.toFixed(1)}×`,
    goal,
  ];
}
