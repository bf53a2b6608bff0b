// Finds test cases, and joins the files of each into one case.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { toolSafeName } from '../../protocol/format.ts';
import type { MockTool, TestSetup } from '../../protocol/test-setup.ts';
import { textOf } from '../../protocol/wire.ts';
import { agentNameOf, findAgent } from '../config/agents/discover.ts';
import type { Path } from '../config/agents/read/entry.ts';
import type { Config } from '../config/config.ts';
import type { Problem } from '../config/problem.ts';
import { configUnder } from '../config/test-setup.ts';
import { attempt, ifPresent, messageOf } from '../system/errors.ts';
import { readJsonFile } from '../system/json.ts';
import { shownPath } from '../system/paths.ts';
import { recordOf } from '../system/values.ts';
import { type Contents, type FileKind, type GraderSettings, kindOfFile } from './format.ts';
import { parseCaseFile } from './parse.ts';
import { type CaseFile, CaseReader, type Fault, type Location, SUITE_FOLDER, suiteFolderOf } from './reader.ts';

const CASE_FILES = ['prompt.md', 'case.yaml', 'deputy.yaml', 'case.yml', 'deputy.yml'];
const MAX_DEPTH = 8;

export const BYPASSES_ROUTING = /^\s*[@/]/;
export const NOT_ROUTED =
  'A request that begins with @ or / names what to run, so no model chooses. Put it in plain words.';

export type Grader = GraderSettings & Location & { readonly name: string };

/** A case as the suite's journal stores it. Paths are absolute. */
export interface TestCase
  extends Location,
    Pick<Contents<'deputy'>, 'agent' | 'review' | 'commit' | 'files' | 'changes'> {
  readonly name: string;
  readonly folder: string;
  readonly tags: readonly string[];
  readonly prompt: string;
  readonly runs: number;
  readonly model?: string;
  readonly maxTurns?: number;
  readonly timeoutSeconds: number;
  /** It has no deputy.yaml, so it runs as it would in Claude Code. */
  readonly isPlain: boolean;
  /** Present in a routing case. */
  readonly shouldTrigger?: boolean;
  readonly scaffoldScript?: string;
  readonly addDirs: readonly string[];
  readonly setup: TestSetup;
  /** What the input of each mock tool must be like. */
  readonly mockExpectations: Readonly<Record<string, Contents<'mock'>['expect']>>;
  readonly graders: readonly Grader[];
}

export interface CaseEntry {
  readonly name: string;
  readonly folder: string;
  readonly file: string;
  readonly agent?: string;
  readonly tags: readonly string[];
  readonly faults: readonly Fault[];
  /** Absent when it has faults. */
  readonly testCase?: TestCase;
}

/** The folders of the cases in a case's folder, a folder of cases, or a project or plugin that has `evals`. */
export function caseFolders(path: string): string[] {
  const visit = (folder: string, depth: number): string[] => {
    if (CASE_FILES.some((name) => existsSync(join(folder, name)))) return [folder];
    const items = depth < MAX_DEPTH ? (ifPresent(() => readdirSync(folder, { withFileTypes: true })) ?? []) : [];
    return items
      .filter((item) => !item.isFile() && !/^(\.|(node_modules|mocks|results)$)/.test(item.name))
      .map(({ name }) => name)
      .sort()
      .flatMap((name) => visit(join(folder, name), depth + 1));
  };
  if (ifPresent(() => statSync(path))?.isFile()) return kindOfFile(path) ? visit(caseFolderOf(path), MAX_DEPTH) : [];
  return visit(existsSync(join(path, SUITE_FOLDER)) ? join(path, SUITE_FOLDER) : path, 0);
}

function caseFolderOf(file: string): string {
  return kindOfFile(file) === 'grader' ? dirname(dirname(file)) : dirname(file);
}

/** The problems of one of a case's files, with its unsaved text. */
export function checkCaseText(config: Config, file: string, text: string): readonly Problem[] {
  if (kindOfFile(file) === 'mock') return parseCaseFile('mock', text).problems;
  return readCase(config, caseFolderOf(file), { file, text }).faults.filter((fault) => fault.file === file);
}

export function readCase(config: Config, folder: string, unsaved?: { file: string; text: string }): CaseEntry {
  const reader = new CaseReader(folder, unsaved);
  const [promptFile, caseFile, deputyFile] = [
    reader.read('prompt', 'prompt.md'),
    reader.read('case', 'case.yaml'),
    reader.read('deputy', 'deputy.yaml'),
  ];
  const { execution, context, ...about } = caseFile?.contents ?? {};
  const { graders: _graders, ...own } = deputyFile?.contents ?? {};
  const given = { ...about, ...execution, ...promptFile?.contents, ...own };
  const main = promptFile ?? caseFile ?? deputyFile;
  const plugin = pluginOf(folder);
  const withPlugin = given.agent ? configUnder({ plugin }, config) : config;
  const agent = given.agent && agentNameOf(withPlugin, given.agent);
  const { tags = [], should_trigger: shouldTrigger, review, commit } = given;
  const name = given.name ?? shownPath(suiteFolderOf(folder), folder);
  const entry = { name, folder, file: main?.file ?? folder, agent, tags, faults: reader.faults };

  reader.refuseMisnamed();
  const graders = gradersOf(reader, [caseFile, deputyFile]);
  const mocks = mocksOf(reader, plugin?.name);
  const inContext = (key: string, value: string): string =>
    reader.path(caseFile, ['context', key], value, key === 'add_dirs' ? 'folder' : 'file');
  const filesOf = (key: 'files' | 'changes'): TestCase['files'] => {
    const value = given[key];
    return typeof value === 'string' ? reader.path(deputyFile, [key], value, 'folder') : value;
  };
  const history = context?.history_file && inContext('history_file', context.history_file);
  const prompt = promptFile?.body || given.prompt?.trim() || '';
  const testCase: TestCase = {
    name,
    folder,
    file: entry.file,
    line: 1,
    agent,
    tags,
    review,
    commit,
    shouldTrigger,
    graders,
    prompt:
      history && reader.faults.length === 0 ? `${earlierConversation(reader.text(history))}\n\n${prompt}` : prompt,
    runs: given.runs ?? 3,
    model: given.model,
    maxTurns: given.max_turns,
    timeoutSeconds: given.timeout_seconds ?? 300,
    isPlain: !deputyFile,
    files: filesOf('files'),
    changes: filesOf('changes'),
    scaffoldScript: context?.scaffold_script && inContext('scaffold_script', context.scaffold_script),
    addDirs: (context?.add_dirs ?? []).map((dir) => inContext('add_dirs', dir)),
    setup: {
      plugin,
      deny: given.disallowed_tools,
      env: given.env,
      appendSystemPrompt: given.append_system_prompt,
      mocks: mocks.map(({ expect: _expect, ...mock }) => mock),
    },
    mockExpectations: Object.fromEntries(mocks.map((mock) => [mock.name, mock.expect])),
  };
  if (reader.faults.length === 0 && main) checkWhole(withPlugin, testCase, main, deputyFile);
  return reader.faults.length === 0 && main ? { ...entry, testCase } : entry;
}

/** Finds what is wrong between a case's files, or between the case and the project. */
function checkWhole(
  config: Config,
  testCase: TestCase,
  main: Pick<CaseFile<FileKind>, 'refuse'>,
  deputyFile?: CaseFile<'deputy'>,
): void {
  const { agent, prompt, review, changes, shouldTrigger, graders } = testCase;
  const isRouting = shouldTrigger !== undefined;
  if (!prompt && !review) main.refuse([], 'The case has no prompt. Write it in prompt.md, below any frontmatter.');
  if (graders.length === 0 && !isRouting) {
    main.refuse([], 'The case has no grader. Add a file to its graders folder, or `graders` to deputy.yaml.');
  }
  if (review && !changes) deputyFile?.refuse(['review'], 'Give the `changes` to review.');
  if (isRouting && BYPASSES_ROUTING.test(prompt)) main.refuse(['prompt'], NOT_ROUTED);
  if (isRouting && !agent) deputyFile?.refuse(['should_trigger'], 'Name the `agent` that this is about.');
  if (isRouting && (review || graders.some(({ type }) => type === 'command' || type === 'findings'))) {
    deputyFile?.refuse(['should_trigger'], 'A routing case runs nothing, so it has no review, command or findings.');
  }
  if (!agent && !review && graders.some(({ type }) => type === 'findings')) {
    deputyFile?.refuse(['graders'], 'Name the `agent` that reports the findings.');
  }
  try {
    if (agent) findAgent(config, agent);
  } catch (error) {
    deputyFile?.refuse(['agent'], messageOf(error));
  }
}

function gradersOf(reader: CaseReader, lists: readonly (CaseFile<'case' | 'deputy'> | undefined)[]): Grader[] {
  const complete = (settings: GraderSettings, holder: CaseFile<FileKind>, path: Path, name: string): Grader => {
    const grader = { ...settings, ...holder.at(path), name: settings.name ?? name };
    if (grader.type === 'findings' && grader.expect.length + grader.forbid.length === 0 && !grader.only) {
      holder.refuse(path, 'This grader cannot fail. Give `expect`, `forbid`, or `only: true`.');
    }
    if (grader.type !== 'baseline') return grader;
    return { ...grader, baseline_file: reader.path(holder, [...path, 'baseline_file'], grader.baseline_file, 'file') };
  };
  return [
    ...reader
      .readAll('grader', 'graders')
      .flatMap((holder) =>
        holder.contents ? complete(holder.contents, holder, [], basename(holder.file, '.md')) : [],
      ),
    ...lists.flatMap(
      (holder) =>
        holder?.contents?.graders?.map((each, index) => complete(each, holder, ['graders', index], each.type)) ?? [],
    ),
  ];
}

/** The suite's mocks, and the case's own, which win. */
function mocksOf(reader: CaseReader, plugin: string | undefined): (MockTool & Pick<Contents<'mock'>, 'expect'>)[] {
  const files = [join(suiteFolderOf(reader.folder), 'mocks'), 'mocks'].flatMap((folder) =>
    reader.readAll('mock', folder),
  );
  const mocks = files.flatMap(({ file, contents, body }) => {
    const server = `${plugin === undefined ? '' : `plugin_${plugin}_`}${basename(dirname(file))}`;
    const name = toolSafeName(`mcp__${server}__${basename(file, '.md')}`);
    return contents ? { name, type: contents.type, error: contents.error, expect: contents.expect, text: body } : [];
  });
  return [...new Map(mocks.map((mock) => [mock.name, mock])).values()];
}

function pluginOf(caseFolder: string): TestSetup['plugin'] {
  const folder = dirname(suiteFolderOf(caseFolder));
  const manifest = ['.claude-plugin/plugin.json', 'plugin.json'].find((name) => existsSync(join(folder, name)));
  const name = manifest && attempt(() => readJsonFile(join(folder, manifest)))?.data.name;
  return typeof name === 'string' ? { name, folder } : undefined;
}

/** The words of a Claude Code transcript, to be quoted before the prompt. */
function earlierConversation(transcript: string): string {
  const turns = transcript.split('\n').flatMap((line) => {
    // A transcript that was written by hand has no times or usage.
    const { type, message } = recordOf(attempt(() => JSON.parse(line)));
    const { content } = recordOf(message);
    const words = (typeof content === 'string' || Array.isArray(content)) && attempt(() => textOf(content));
    return words ? `${String(type)}: ${words}` : [];
  });
  return `<earlier-conversation>\n${turns.join('\n\n')}\n</earlier-conversation>`;
}
