// Other people's files, which are not in the repository.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { AGENT_FILES, checkFiles } from '../../../../src/core/authoring/check-files.ts';
import { discoverAgents } from '../../../../src/core/config/agents/discover.ts';
import { findFrontmatter } from '../../../../src/core/config/agents/frontmatter.ts';
import { fixAll, positionAt } from '../../../../src/core/config/problem.ts';
import { hasTestData, unpack } from '../../../support/data.ts';
import { makeProject } from '../../../support/project.ts';
import { meaningOf } from './read.ts';

function rowsOf(file: string): string[][] {
  const [, ...lines] = readFileSync(file, 'utf8').trim().split('\n');
  return lines.map((line) => line.split('\t'));
}

describe.skipIf(!hasTestData)('real files', () => {
  test('every one with a name and a description loads, and its fixes keep its meaning', () => {
    const folder = join(unpack('real-agents'), 'real-agents');
    const rows = rowsOf(join(folder, 'verdicts.tsv')).map(([file = '', , , loads], index) => {
      const text = readFileSync(join(folder, file), 'utf8');
      const isComplete = text.startsWith('---') && /^name:/m.test(text) && /^description:/m.test(text);
      const unique = isComplete ? text.replace(/^name:.*/m, `name: agent-${index}`) : text;
      return { path: `.claude/agents/agent-${index}.md`, text: unique, mustLoad: isComplete || loads === 'yes' };
    });
    const project = makeProject(Object.fromEntries(rows.map(({ path, text }) => [path, text])));
    const mustLoad = new Set(rows.filter((row) => row.mustLoad).map(({ path }) => project.path(path)));
    expect(rows).toHaveLength(886);
    expect(mustLoad.size).toBe(870);

    const entries = discoverAgents(project.config).filter(({ source }) => source === 'project');
    expect(entries).toHaveLength(886);
    expect(entries.filter(({ file = '', status }) => mustLoad.has(file) !== (status === 'active'))).toEqual([]);
    for (const checked of checkFiles(project.config, [], [AGENT_FILES]).filter(({ file }) => mustLoad.has(file))) {
      expect(checked.problems.filter(({ severity }) => severity === 'error')).toEqual([]);
      const fixed = fixAll(checked.text, (text) => checked.recheck(text));
      const [before, after] = [meaningOf(checked.text), meaningOf(fixed)];
      const { start, end } = findFrontmatter(fixed) ?? {};
      expect(parse(fixed.slice(start, end)).description.trim()).toBe(before?.description);
      const hooks = before?.hooks.map((hook, index) => ({ ...hook, flat: after?.hooks[index]?.flat }));
      expect(after).toEqual({ ...before, hooks, hash: after?.hash });
    }
  });

  test('each known mistake is flagged on its line, and the valid files are not', () => {
    const project = makeProject({}, { from: join(unpack('mistakes'), 'mistakes') });
    const flagged = checkFiles(project.config, [], [AGENT_FILES]).flatMap(({ file, text, problems }) =>
      problems
        .filter(({ severity }) => severity !== 'info')
        .map(({ start }) => `${file}:${positionAt(text, start).line}`),
    );
    const expected = rowsOf(project.path('expected.tsv')).map(([file = '', line]) => `${project.path(file)}:${line}`);
    expect(expected).toHaveLength(28);
    expect(expected.filter((place) => !flagged.includes(place))).toEqual([]);
    expect(flagged.filter((place) => basename(place).startsWith('ok-'))).toEqual([
      `${project.path('.claude/agents/ok-duplicate-partner.md')}:2`,
    ]);
  });
});
