// The projects that the benchmarks work in, and what the stand-in model does there.
import { join } from 'node:path';
import { call, delegate, type Reply, type Script, systemText, together, turnOf } from '../test/stand-in/server.ts';
import { agentFile, EXAMPLE, type Files, makeProject, type Project } from '../test/support/project.ts';

export const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));

const READER = 'You read source files and report what they export.';
export const READER_FILE = { '.claude/agents/reader.md': agentFile('reader', { tools: 'Read, Grep, Glob' }, READER) };

export const ISOLATED_READER_FILE = {
  '.claude/agents/reader.md': agentFile('reader', { tools: 'Read, Grep, Glob', isolation: 'worktree' }, READER),
};

const ADDED_LINE = 'export const ratio = (input) => input / 0;';

export const sourcePath = (index: number): string => `src/part-${Math.floor(index / 100)}/module-${index}.js`;

/** Modules of about 50 bytes a line. */
export function sourceFiles(count: number, lines = 40): Files {
  const source = (file: number): string =>
    times(lines, (line) => `export const value_${file}_${line} = (input) => input + ${line};\n`).join('');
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

const DESCRIPTION =
  'Use it when a change touches this part of the service. It checks the code against the conventions of the team, ' +
  'looks for missing tests and risky migrations, and reports what should be done before the change is merged.';

export function agentsAndSkills(count: number): Files {
  const file = (name: string): string => agentFile(name, { description: `For ${name}. ${DESCRIPTION}` });
  return Object.fromEntries(
    times(count, (index) => [
      [`.claude/agents/specialist-${index}.md`, file(`specialist-${index}`)],
      [`.claude/skills/procedure-${index}/SKILL.md`, file(`procedure-${index}`)],
    ]).flat(),
  );
}

export function commandFiles(count: number): Files {
  const text = `---\ndescription: ${DESCRIPTION}\nargument-hint: "[file]"\n---\nTidy $ARGUMENTS.\n`;
  return Object.fromEntries(times(count, (index) => [`.claude/commands/tidy-${index}.md`, text]));
}

/** Five agents, five skills, and a hook on Bash. */
export function pluginFiles(): Files {
  const parts = Object.entries(agentsAndSkills(5)).map(([path, text]) => [path.replace('.claude/', ''), text]);
  const hooks = { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'exit 0' }] }] };
  return { ...Object.fromEntries(parts), 'hooks/hooks.json': { hooks } };
}

export function caseFiles(count: number): Files {
  const test = { agent: 'reader', prompt: 'Say what src exports.', graders: [{ type: 'regex', pattern: 'Done' }] };
  return Object.fromEntries(times(count, (index) => [`evals/case-${index}/deputy.yaml`, test]));
}

/** A repository in which that many modules have an uncommitted line at their end. */
export function changedWorkshop(count: number): Project {
  const project = workshop();
  for (const path of times(count, sourcePath)) project.write(path, `${project.read(path)}${ADDED_LINE}\n`);
  return project;
}

/** Reports the added line of each module that it is shown. */
export const faultFinder: Script = (request) => {
  const files = new Set(JSON.stringify(request.messages).match(/src\/part-\d+\/module-\d+\.js/g));
  const finding = { line: 41, code: ADDED_LINE, severity: 'high', summary: 'It divides by zero.' };
  return call('ReportFindings', { findings: [...files].map((file) => ({ file, ...finding })) });
};

export function manyTools(count: number): Files {
  const args = [join(import.meta.dirname, 'many-tools.ts'), String(count), DESCRIPTION];
  return {
    '.mcp.json': { mcpServers: { service: { command: process.execPath, args } } },
    '.claude/settings.local.json': { enableAllProjectMcpServers: true, env: { ENABLE_TOOL_SEARCH: 'true' } },
  };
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

/** Reads a module, and then changes it back and forth 50 times. */
export function editing(project: Project): Script {
  const names = ['value_0_7 =', 'changed_0_7 ='];
  return turns(52, (turn) =>
    turn === 1
      ? read(project, 0)
      : call('Edit', {
          file_path: project.path(sourcePath(0)),
          old_string: names[turn % 2],
          new_string: names[1 - (turn % 2)],
        }),
  );
}

/** The main conversation starts `count` readers at once, and each takes five turns. `words` pads tasks and answers. */
export function fanOut(project: Project, count: number, manner: Reply = {}, mainManner: Reply = {}, words = 0): Script {
  const padding = ' word'.repeat(words);
  const tasks = times(count, (index) =>
    delegate('reader', `Read part ${index}.${padding}`, { run_in_background: false }),
  );
  let reads = 0;
  return (request) => {
    const answer = { text: `Each exports 40 functions.${padding}` };
    if (!systemText(request).includes(READER))
      return { ...(turnOf(request) < 2 ? together(...tasks) : answer), ...mainManner };
    return { ...(turnOf(request) < 5 ? read(project, reads++) : answer), ...manner };
  };
}
