// Each kind of grader: what it expects of an attempt, and what it got.
import { readFileSync, statSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import type { RunEvent } from '../../protocol/events.ts';
import { type Finding, findingsText, reaches } from '../../protocol/findings.ts';
import { formatCost, headline } from '../../protocol/format.ts';
import type { RunTree } from '../../protocol/tree.ts';
import type { ToolCall } from '../../protocol/wire.ts';
import { UserError } from '../system/errors.ts';
import { compileGlob, matchRegExp } from '../system/patterns.ts';
import type { ProcessResult } from '../system/process.ts';
import { clip } from '../system/text.ts';
import { recordOf } from '../system/values.ts';
import type { Grader, TestCase } from './cases.ts';
import type { AttemptFolder } from './folder.ts';
import type { GraderTarget } from './format.ts';
import type { Location } from './reader.ts';
import { callsIn, traceText } from './trace.ts';

const MAX_SHOWN = 2000;
const MAX_JUDGED = 100_000;
const MAX_FILE_BYTES = 10_000_000;

interface Check {
  readonly passed: boolean;
  readonly expected: string;
  readonly got: string;
  /** Of a findings grader: how many of the expected findings it saw, and how many reports were right and wrong. */
  readonly findings?: { readonly found: number; readonly right: number; readonly wrong: number };
}

export interface Grade extends Check, Location {
  readonly name: string;
  readonly type: string;
  readonly weight: number;
}

/** A finished attempt, and the means to examine it. */
export interface Evidence {
  readonly run: RunTree;
  readonly events: readonly RunEvent[];
  readonly testCase: TestCase;
  /** The whole names of the agents that it called. */
  readonly delegatedTo: readonly string[];
  /** Absent in a routing case. */
  readonly folder?: AttemptFolder;
  execute(command: string, timeoutMs: number): Promise<ProcessResult>;
  /** Asks the judge. The same key gives the same answer after a resume. */
  vote(key: string, question: string): Promise<string>;
}

type Of<Type extends Grader['type']> = Extract<Grader, { type: Type }>;

/** Commands go last, since they may create files. Throws a UserError when a grader cannot reach a verdict. */
export async function grade(evidence: Evidence): Promise<Grade[]> {
  const { graders, agent, shouldTrigger, file } = evidence.testCase;
  const grades: Grade[] = [];
  if (agent && shouldTrigger !== undefined)
    grades.push({ name: 'routing', type: 'routing', weight: 1, file, line: 1, ...routing(evidence) });
  const ordered = graders.toSorted((a, b) => Number(a.type === 'command') - Number(b.type === 'command'));
  for (const [index, grader] of ordered.entries()) {
    const { name, type, weight, file, line } = grader;
    const result = await check(grader, evidence, String(index));
    grades.push({ name, type, weight, file, line, ...result, got: clip(result.got, MAX_SHOWN) });
  }
  return grades;
}

function check(grader: Grader, evidence: Evidence, key: string): Check | Promise<Check> {
  const { run } = evidence;
  switch (grader.type) {
    case 'regex':
      return regex(grader, evidence);
    case 'tool_used':
      return toolUsed(grader, callsIn(evidence.events));
    case 'tool_order':
      return toolOrder(grader, callsIn(evidence.events));
    case 'file_exists':
      return fileExists(grader, evidence.folder?.created() ?? []);
    case 'llm':
    case 'baseline':
      return judged(grader, evidence, key);
    case 'command':
      return command(grader, evidence);
    case 'cost': {
      const { costUsd } = run.total;
      if (costUsd === null) throw new UserError(`The price of ${run.model} is unknown, so its cost cannot be graded.`);
      return { passed: costUsd <= grader.max_usd, expected: `at most $${grader.max_usd}`, got: formatCost(costUsd) };
    }
    case 'turns':
      return { passed: run.requests <= grader.max, expected: `at most ${grader.max} turns`, got: `${run.requests}` };
    case 'findings':
      return findings(grader, run.findings);
  }
}

function routing({ delegatedTo: chosen, testCase: { agent = '', shouldTrigger } }: Evidence): Check {
  return {
    passed: chosen.includes(agent) === shouldTrigger,
    expected: shouldTrigger ? `delegates to ${agent}` : `does not delegate to ${agent}`,
    got: chosen.length > 0 ? `delegates to ${chosen.join(', ')}` : 'does not delegate',
  };
}

/** Undefined for a file that is not there. */
function textAt(target: Of<'regex'>['target'], { run, events, folder, testCase }: Evidence): string | undefined {
  if (target === 'last_message') return run.result;
  if (target === 'trace') return traceText(events);
  if (target === 'files') return (folder?.created() ?? []).join('\n');
  if (target === 'mock_calls') {
    const calls = callsIn(events).filter(({ name }) => Object.hasOwn(testCase.mockExpectations, name));
    return calls.map(({ name, input }) => JSON.stringify({ tool: name, input })).join('\n');
  }
  const path = folder?.pathOf(target.path);
  if (path && statSync(path).size > MAX_FILE_BYTES)
    throw new UserError(`${target.path} is larger than 10 MB. Check it with a command grader.`);
  return path && readFileSync(path, 'utf8');
}

function nameOf(target: Of<'regex'>['target']): string {
  return typeof target === 'string' ? target.replace('_', ' ') : target.path;
}

function regex({ pattern, flags, match, target }: Of<'regex'>, evidence: Evidence): Check {
  const wanted = match.startsWith('count:') ? Number(match.slice('count:'.length)) : undefined;
  const verb = match === 'not_contains' ? 'does not match' : 'matches';
  const expected = `${nameOf(target)} ${verb} /${pattern}/${flags}${wanted === undefined ? '' : ` ${wanted} times`}`;
  const text = textAt(target, evidence);
  if (text === undefined) return { passed: false, expected, got: 'no such file' };

  const expression = new RegExp(pattern, flags.includes('g') ? flags : `${flags}g`);
  let count = 0;
  for (let found; count <= (wanted ?? 0) && (found = matchRegExp(expression, text)); count++) {
    if (found[0] === '') expression.lastIndex++;
  }
  const passed = wanted === undefined ? count > 0 === (match === 'contains') : count === wanted;
  return { passed, expected, got: text || '(nothing)' };
}

type CallPattern = Of<'tool_order'>['before'];

function isCall({ tool, input_match: pattern }: CallPattern, { name, input }: ToolCall): boolean {
  if (name !== (tool === 'Task' ? 'Agent' : tool)) return false;
  return pattern === undefined || matchRegExp(new RegExp(pattern), JSON.stringify(input)) !== null;
}

function callText({ tool, input_match: pattern }: CallPattern): string {
  return pattern === undefined ? tool : `${tool} with /${pattern}/`;
}

function callsText(calls: readonly ToolCall[]): string {
  return calls.map(({ name, input }) => `${name} ${headline(JSON.stringify(input), 160)}`).join('\n') || 'no calls';
}

function toolUsed(grader: Of<'tool_used'>, calls: readonly ToolCall[]): Check {
  const { min, max } = grader;
  const count = calls.filter((call) => isCall(grader, call)).length;
  const range = max === undefined ? `${min} or more` : min === max ? `${min}` : `${min} to ${max}`;
  return {
    passed: count >= min && count <= (max ?? count),
    expected: `${range} calls of ${callText(grader)}${min > (max ?? min) ? ' (for "never", also set min: 0)' : ''}`,
    got: calls.length > 0 ? `${count}, among:\n${callsText(calls)}` : 'no calls',
  };
}

function toolOrder({ before, after }: Of<'tool_order'>, calls: readonly ToolCall[]): Check {
  const [first = -1, second = -1] = [before, after].map((pattern) => calls.findIndex((call) => isCall(pattern, call)));
  return {
    passed: first >= 0 && first < second,
    expected: `${callText(before)} before ${callText(after)}`,
    got: callsText(calls),
  };
}

function fileExists({ path, exists }: Of<'file_exists'>, created: readonly string[]): Check {
  return {
    passed: created.some(compileGlob(path.replace(/^\.\//, ''))) === exists,
    expected: `${exists ? 'creates' : 'does not create'} ${path}`,
    got: created.length > 0 ? `created ${created.join(', ')}` : 'created no file',
  };
}

/** The third vote is asked for only when the first two differ. */
async function judged(grader: Of<'llm' | 'baseline'>, evidence: Evidence, key: string): Promise<Check> {
  const expected = grader.type === 'llm' ? grader.criteria : `no worse than the baseline: ${grader.criteria}`;
  const work = textAt(grader.type === 'llm' ? grader.focus : 'trace', evidence);
  if (work === undefined) return { passed: false, expected, got: 'no such file' };
  const question = [
    section('criteria', grader.criteria),
    ...(grader.type === 'baseline' ? [section('baseline', readFileSync(grader.baseline_file, 'utf8'))] : []),
    section('work', work),
  ].join('\n\n');
  const ask = async (number: number): Promise<{ passed: boolean; answer: string }> => {
    const answer = await evidence.vote(`${key}/${number}`, question);
    const word = answer.match(/\b(PASS|FAIL)\b/g)?.at(-1) ?? /^\W*(pass|fail)\b/i.exec(answer)?.[1]?.toUpperCase();
    if (!word)
      throw new UserError(
        `The judge answered neither PASS nor FAIL ("${headline(answer)}"). Try another --judge-model.`,
      );
    return { passed: word === 'PASS', answer };
  };
  const [first, second] = [await ask(1), await ask(2)];
  const { passed, answer } = first.passed === second.passed ? first : await ask(3);
  return {
    passed,
    expected,
    got: `${work === evidence.run.result ? `${clip(work, MAX_SHOWN / 2)}\n\n` : ''}The judge: ${answer}`,
  };
}

/** A long text keeps its start and its end, where the result is. */
function section(tag: string, text: string): string {
  const half = MAX_JUDGED / 2;
  const kept = text.length > MAX_JUDGED ? `${clip(text, half)}\n[cut]\n${text.slice(-half)}` : text;
  return `<${tag}>\n${kept.replaceAll(`</${tag}`, `<\\/${tag}`)}\n</${tag}>`;
}

async function command({ run, timeout_seconds: seconds }: Of<'command'>, evidence: Evidence): Promise<Check> {
  const { exitCode, timedOut, stdout, stderr } = await evidence.execute(run, seconds * 1000);
  const ending = timedOut ? `no end after ${seconds} s` : `exit status ${exitCode ?? 'none'}`;
  const output = stripVTControlCharacters(stdout + stderr)
    .trim()
    .slice(100 - MAX_SHOWN);
  return { passed: exitCode === 0, expected: `\`${run}\` succeeds`, got: `${ending}\n${output}`.trim() };
}

function findings({ expect, forbid, only }: Of<'findings'>, reported: readonly Finding[] | undefined): Check {
  if (!reported) throw new UserError('The agent handed in no list of findings.');
  const found = expect.filter((place) => reported.some((finding) => isAt(place, finding))).length;
  const others = reported.filter((finding) => !expect.some((place) => isAt(place, finding)));
  const forbidden = reported.filter((finding) => forbid.some((place) => isAt(place, finding)));
  const wrong = new Set([...(only ? others : []), ...forbidden]);
  const expected = [
    ...expect.map((place) => `a finding ${placeText(place)}`),
    ...forbid.map((place) => `no finding ${placeText(place)}`),
    ...(only ? [expect.length > 0 ? 'no other finding' : 'no finding'] : []),
  ];
  return {
    passed: found === expect.length && wrong.size === 0,
    expected: expected.join('\n'),
    got: findingsText(reported),
    findings: {
      found,
      right: reported.filter((each) => !others.includes(each) && !wrong.has(each)).length,
      wrong: wrong.size,
    },
  };
}

function isAt({ file, line, end_line: last = line, match, severity }: GraderTarget, finding: Finding): boolean {
  const { line: start = 0, endLine: end = start } = finding;
  return (
    (file === undefined || file.replace(/^\.\//, '') === finding.file) &&
    (line === undefined || (start <= (last ?? line) && end >= line)) &&
    (severity === undefined || reaches(finding.severity, severity)) &&
    (match === undefined ||
      matchRegExp(new RegExp(match, 'i'), `${finding.summary}\n${finding.failure_scenario ?? ''}`) !== null)
  );
}

function placeText({ file, line, end_line: last, match, severity }: GraderTarget): string {
  const lines = line && `at line ${line}${last ? ` to ${last}` : ''}`;
  return [
    file && `in ${file}`,
    lines,
    match && `that matches /${match}/`,
    severity && `of ${severity} severity or worse`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Why a call of a mock tool is not what the mock's `expect` asks for. */
export function unexpectedMockCall({ events, testCase }: Pick<Evidence, 'events' | 'testCase'>): string | undefined {
  for (const { name, input } of callsIn(events)) {
    for (const [path, wanted] of Object.entries(testCase.mockExpectations[name] ?? {})) {
      const value = path.split('.').reduce<unknown>((holder, key) => recordOf(holder)[key], input);
      if (!fits(value, wanted))
        return `${name} expects \`${path}\` to be ${JSON.stringify(wanted)}, and got ${JSON.stringify(value)}.`;
    }
  }
  return undefined;
}

function fits(value: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) return wanted.includes(value);
  if (typeof wanted !== 'string') return value === wanted;
  if (/^(string|number|boolean|array|object)$/.test(wanted))
    return wanted === (Array.isArray(value) ? 'array' : typeof value);
  const [, source, flags] = /^\/(.+)\/([a-z]*)$/s.exec(wanted) ?? [];
  return source === undefined
    ? value === wanted
    : typeof value === 'string' && matchRegExp(new RegExp(source, flags), value) !== null;
}
