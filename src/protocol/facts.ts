// What a run did, taken from its journal. It stands beside the report, which is only what the model says.
import type { RunEvent } from './events.ts';

export interface CommandFact {
  readonly command: string;
  /** Null for a command that was stopped, or left running in the background. */
  readonly exitCode: number | null;
}

export interface RefusalFact {
  /** The tool, and its command, file or address. */
  readonly call: string;
  /** The allow rules that would let it run. Empty when none can. */
  readonly rules: readonly string[];
}

/** The facts since the run last began a task. The lists are cut to a few lines. */
export interface RunFacts {
  readonly since: number;
  /** Absolute paths. */
  readonly files: readonly string[];
  /** Each command once, with its latest exit status. */
  readonly commands: readonly CommandFact[];
  readonly refused: readonly RefusalFact[];
  /** Whether a list was cut. */
  readonly hasMore: boolean;
  readonly hasRefusedChange: boolean;
}

export const NO_FACTS: RunFacts = {
  since: 0,
  files: [],
  commands: [],
  refused: [],
  hasMore: false,
  hasRefusedChange: false,
};

export const MAX_FILES = 20;
const MAX_COMMANDS = 10;
const MAX_REFUSED = 5;

export function nextFacts(facts: RunFacts, event: RunEvent): RunFacts {
  const more = factsIn(event);
  return more ? joinFacts(facts, { ...NO_FACTS, ...more }) : facts;
}

function factsIn(event: RunEvent): Partial<RunFacts> | undefined {
  if (event.type === 'files_changed') return { files: [...event.files.map(({ path }) => path), ...event.missed] };
  if (event.type === 'permission' && event.refused) {
    const { call, rules, isChange } = event.refused;
    return { refused: [{ call, rules }], hasRefusedChange: isChange };
  }
  const details = event.type === 'tool_result' ? event.details : undefined;
  if (details?.kind === 'change') return { files: [details.path] };
  if (details?.kind !== 'shell' || details.command === undefined) return undefined;
  return { commands: [{ command: details.command, exitCode: details.exitCode }] };
}

export function joinFacts(earlier: RunFacts, later: RunFacts): RunFacts {
  const files = [...new Set([...earlier.files, ...later.files])];
  const commands = latest([...earlier.commands, ...later.commands], ({ command }) => command);
  const refused = latest([...earlier.refused, ...later.refused], ({ call }) => call);
  // A failure is what a report is most likely to leave out, so failures are the last to go.
  const kept = commands
    .toSorted((a, b) => Number(Boolean(a.exitCode)) - Number(Boolean(b.exitCode)))
    .slice(-MAX_COMMANDS);
  const isCut = files.length > MAX_FILES || commands.length > MAX_COMMANDS || refused.length > MAX_REFUSED;
  return {
    since: earlier.since,
    files: files.slice(0, MAX_FILES),
    commands: commands.filter((command) => kept.includes(command)),
    refused: refused.slice(-MAX_REFUSED),
    hasMore: earlier.hasMore || later.hasMore || isCut,
    hasRefusedChange: earlier.hasRefusedChange || later.hasRefusedChange,
  };
}

function latest<Fact>(facts: readonly Fact[], keyOf: (fact: Fact) => string): Fact[] {
  return facts.filter((fact, index) => facts.findLastIndex((other) => keyOf(other) === keyOf(fact)) === index);
}
