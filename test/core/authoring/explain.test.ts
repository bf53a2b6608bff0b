import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkAgentText } from '../../../src/core/authoring/check.ts';
import { explainAgent } from '../../../src/core/authoring/explain.ts';
import { withoutNamedSubagent } from '../../../src/core/authoring/write.ts';
import { activeAgents } from '../../../src/core/config/agents/discover.ts';
import { filesBelow, isMarkdown } from '../../../src/core/system/files.ts';
import { byTurn, toolNames } from '../../stand-in/server.ts';
import { hasTestData, unpack } from '../../support/data.ts';
import { useEngine } from '../../support/engine.ts';
import { hookOn } from '../../support/plugin.ts';
import { agentFile, makeProject, type Project } from '../../support/project.ts';

const SKILL = { '.claude/skills/style/SKILL.md': 'Be plain.' };
const aliases = { haiku: 'claude-sonnet-5-6' };
const agents = (fields: Record<string, object>) =>
  Object.fromEntries(Object.entries(fields).map(([name, own]) => [`.claude/agents/${name}.md`, agentFile(name, own)]));

function facts(project: Pick<Project, 'config'>, name: string, title: string): string[] {
  const section = explainAgent(project.config, name, { aliases }).sections.find((each) => each.title === title);
  return section?.facts.map(({ text }) => text) ?? [];
}

/** Runs one agent of each kind as a subagent, and gives how many that were. */
async function compareWithRequests(project: Project): Promise<number> {
  const { config } = project;
  const { launch, api } = await useEngine(project, byTurn('Done.'), {
    endpoint: { aliases },
    answer: () => undefined,
    allowRejections: true,
  });
  // The others start a server or a worktree, or ask before their first request.
  const plain = activeAgents(config).filter(
    (agent) =>
      !agent.isolation && !agent.background && !agent.mcpServers.length && agent.permissionMode !== 'bypassPermissions',
  );
  const kinds = new Map(plain.map((a) => [JSON.stringify([a.tools?.toSorted(), a.disallowedTools, a.memory]), a.name]));
  for (const name of kinds.values()) {
    const before = api.requests.length;
    await launch(name, 'Work.', { maxTurns: 1 });
    const request = api.requests[before];
    const [listed, ...others] = facts({ config }, name, 'Tools');
    const memory = others.flatMap((text) => /^For its memory only: (.*)/.exec(text)?.[1] ?? []);
    const explained = [...(listed.startsWith('None') ? [] : [listed]), ...memory].flatMap((text) =>
      text.replace(/\((?:[^()]|\([^()]*\))*\)/g, '').split(', '),
    );
    expect([name, new Set(explained)]).toEqual([name, new Set(request ? toolNames(request) : [])]);
    if (request) expect(facts({ config }, name, 'Model')[0]).toContain(request.model);
  }
  return kinds.size;
}

test('Explain gives the tools and the model of the request', async () => {
  const project = makeProject({
    ...SKILL,
    ...agents({
      keeper: { tools: 'Grep', memory: 'project', model: 'haiku' },
      lead: { tools: 'Agent(Explore), Bash(git diff:*), Skill, LS' },
      most: { disallowedTools: 'Write, Skill' },
    }),
    '.claude/settings.json': { permissions: { deny: ['WebFetch'] } },
  });
  expect(await compareWithRequests(project)).toBeGreaterThan(5);
  expect(facts(project, 'keeper', 'Tools')[1]).toBe('For its memory only: Read, Write, Edit');
  expect(facts(project, 'most', 'Tools')[1]).toBe('As the main conversation also: Agent, SendMessage, TaskStop');
});

test.skipIf(!hasTestData)(
  'it does so for each kind of tool list in real files',
  async () => {
    const files = filesBelow(join(unpack('real-agents'), 'real-agents'), isMarkdown).map(({ path }, index) => [
      `.claude/agents/${index}.md`,
      // Their hooks must not run here.
      readFileSync(path, 'utf8')
        .replace(/^name:.*/m, `name: agent-${index}`)
        .replace(/^hooks:/m, 'unused:'),
    ]);
    const settings = { '.claude/settings.json': { disableAllHooks: true } };
    const count = await compareWithRequests(makeProject({ ...SKILL, ...settings, ...Object.fromEntries(files) }));
    expect(count).toBeGreaterThan(200);
  },
  300_000,
);

test('it lists only the hooks that can fire for the agent', () => {
  const hooks = {
    ...hookOn('PreToolUse', 'for-bash', 'Bash'),
    ...hookOn('PostToolUse', 'for-read', 'Read|Edit'),
    ...hookOn('SubagentStop', 'for-other', 'other'),
    ...hookOn('SubagentStart', 'for-reader', 'reader'),
  };
  const project = makeProject({ ...agents({ reader: { tools: 'Read' } }), '.claude/settings.json': { hooks } });
  expect(facts(project, 'reader', 'Hooks')).toEqual([
    'PostToolUse on Read|Edit: for-read',
    'SubagentStart on reader: for-reader',
  ]);
});

test.each([
  ['Read, Agent(writer)', true],
  ['Read, Agent(middle)', true],
  ['Read, Agent(Explore, reader)', false],
  ['Edit, Agent(writer)', false],
])('with %s, writing through a child is pointed out: %s', (tools, isSaid) => {
  const others = { writer: { tools: 'Edit' }, middle: { tools: 'Agent(writer)' }, reader: { tools: 'Read' } };
  const project = makeProject(agents({ lead: { tools }, ...others }));
  const file = project.path('.claude/agents/lead.md');
  const problems = checkAgentText(project.config, file, project.read(file));
  expect(problems.some(({ code }) => code === 'writes-through-child')).toBe(isSaid);
  expect(facts(project, 'lead', 'Problems').join().includes('agents that have: writer')).toBe(isSaid);
});

test('a broken entry can be taken out of its settings', () => {
  const text =
    '{\n  // Ours\n  "namedSubagents": {\n    "a": { "tools": 3 },\n    "b": { "description": "B" }\n  }\n}\n';
  expect(withoutNamedSubagent(text, 'a')).toBe(text.replace('    "a": { "tools": 3 },\n', ''));
});
