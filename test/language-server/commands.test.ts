import { expect, test } from 'vitest';
import { makeProject } from '../support/project.ts';
import { CURSOR, startServer } from './session.ts';

test('commands, skills and manifests get their own fields and checks', async () => {
  const project = makeProject({ '.claude/commands/ship.md': 'Ship.' });
  const { show } = await startServer(project);
  const command = await show('.claude/commands/ship.md', `---\nallowed-tools: Raed\n${CURSOR}\n---\nShip.`);
  expect(await command.labels()).toEqual(expect.arrayContaining(['argument-hint', 'context']));
  expect(await command.labels()).not.toContain('permissionMode');
  expect(await command.lenses()).toMatchObject([{ command: { arguments: [{ name: 'ship' }] } }]);
  await expect.poll(command.flagged).toEqual(['Raed']);

  const skill = await show('.claude/skills/pdf/SKILL.md', `---\ncontext: fork\nagent: ${CURSOR}\n---\nRead.`);
  expect(await skill.labels()).toContain('Explore');
  const manifest = await show('.claude-plugin/plugin.json', '{"name": "kit", "agents": "./team"}');
  await expect.poll(manifest.flagged).toEqual(['./team']);
  expect(await (await show('docs/commands/run.md', `---\n${CURSOR}\n---\n`)).labels()).toEqual([]);
});
