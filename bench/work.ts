// The projects that the benchmarks work in, and what the stand-in model does there.
import { call, delegate, type Reply, type Script, systemText, together, turnOf } from '../test/stand-in/server.ts';
import { agentFile, EXAMPLE, type Files, makeProject, type Project } from '../test/support/project.ts';

export const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));

const READER = 'You read source files and report what they export.';
export const READER_FILE = { '.claude/agents/reader.md': agentFile('reader', { tools: 'Read, Grep, Glob' }, READER) };

export const sourcePath = (index: number): string => `src/part-${Math.floor(index / 100)}/module-${index}.js`;

/** Modules of 40 lines, about 2 KB each. */
export function sourceFiles(count: number): Files {
  const source = (file: number): string =>
    times(40, (line) => `export const value_${file}_${line} = (input) => input + ${line};\n`).join('');
  return Object.fromEntries(times(count, (file) => [sourcePath(file), source(file)]));
}

export function agentFiles(count: number): Files {
  const prompt = 'Check each changed function against its callers, and report what would break.\n'.repeat(90);
  return Object.fromEntries(
    times(count, (index) => [
      `.claude/agents/agent-${index}.md`,
      agentFile(`agent-${index}`, { tools: 'Read, Grep', model: 'haiku' }, prompt),
    ]),
  );
}

/** A repository of 200 modules, with the agent `reader`. */
export function workshop(more: Files = {}): Project {
  return makeProject({ ...sourceFiles(200), ...READER_FILE, ...more }, { git: true });
}

export function bookshop(more: Files = {}): Project {
  return makeProject(more, { from: EXAMPLE, git: true });
}

export const read = (project: Project, index: number): Reply =>
  call('Read', { file_path: project.path(sourcePath(index % 200)) });

/** One call in every turn but the last. */
export function turns(count: number, reply: (turn: number) => Reply): Script {
  return (request) => (turnOf(request) < count ? reply(turnOf(request)) : 'Done.');
}

/** The main conversation starts `count` readers at once, and each takes five turns. */
export function fanOut(project: Project, count: number, manner: Reply = {}): Script {
  const tasks = times(count, (index) => delegate('reader', `Read part ${index}.`, { run_in_background: false }));
  const main = turns(2, () => together(...tasks));
  let reads = 0;
  return (request) => {
    if (!systemText(request).includes(READER)) return main(request);
    return { ...(turnOf(request) < 5 ? read(project, reads++) : { text: 'Each exports 40 functions.' }), ...manner };
  };
}
