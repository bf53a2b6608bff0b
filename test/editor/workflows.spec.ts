import { renameSync } from 'node:fs';
import type { Frame } from '@playwright/test';
import { recordResolution } from '../../src/core/review/resolutions.ts';
import { byTurn, call, gate, inOrder, refusal, taskText } from '../stand-in/server.ts';
import { type Editor, expect, test } from '../support/editor.ts';
import { EXAMPLE, makeProject } from '../support/project.ts';
import { button, byTask, inspect, openChat, say, transcriptOf } from './pages.ts';

const step = (graph: Frame, id: string) => graph.getByRole('article', { name: id, exact: true });

/** Gives the empty Workflows view the whole side bar. */
async function showWelcome(editor: Editor): Promise<void> {
  await editor.command('deputy.workflows.focus');
  await expect(editor.page.getByRole('button', { name: 'Run a Built-in Workflow' })).toBeVisible();
  const others = editor.page.locator('.sidebar .pane-header[aria-expanded=true]').filter({ hasNotText: /^Workflows/ });
  while ((await others.count()) > 0) await others.first().locator('.twisty-container').click();
}

/** Inspects a page at full width, and again in a window that leaves it about 330 px. */
async function inspectBothWidths(editor: Editor, page: Frame, name: string): Promise<void> {
  await inspect(editor, page, name);
  const size = editor.page.viewportSize()!;
  await editor.page.setViewportSize({ ...size, width: 680 });
  await expect.poll(() => page.evaluate(() => innerWidth)).toBeLessThan(480);
  await inspect(editor, page, `${name}-narrow`);
  await editor.page.setViewportSize(size);
}

test('best of three, from the view to applying the winner', async ({ launch, standIn }) => {
  // With no sandbox, the check of each candidate asks.
  const home = { '.claude/settings.json': { sandbox: { enabled: false } } };
  const project = makeProject({}, { from: EXAMPLE, git: true, home });
  const fixing = (new_string: string) =>
    byTurn(
      call('Read', { file_path: 'src/cart.js' }),
      call('Edit', { file_path: 'src/cart.js', old_string: 'item.price;', new_string }),
      'Fixed.',
    );
  const api = await standIn(
    byTask({
      'Each candidate': () =>
        call('ReportResult', { reason: 'Both count every copy, and 3 reads best.', ranking: [3, 2] }),
      'smallest change': fixing('item.price * 2;'),
      'edge cases': fixing('item.price * (item.quantity ?? 1);'),
      'clearest design': fixing('item.price * item.quantity;'),
    }),
  );
  const editor = await launch({ project, api });
  await showWelcome(editor);
  await editor.page.getByText('browse them').click();
  await editor.contextMenu(editor.row('best-of-n'), 'Run Workflow');
  await editor.answer('What to build', 'Fix the subtotal');
  await editor.answer('must pass', 'node --test');

  let graph = await editor.webview('.graph');
  await expect(graph.locator('.prompt')).toContainText('1 of 3');
  await expect(graph.locator('.asker')).toContainText(/try: (smallest|robust|cleanest)/);
  await expect(step(graph, 'pick')).toContainText('Not started');
  await editor.screenshot('workflow-asking');
  await button(graph, 'In This Run').click();
  await expect(graph.locator('.ranking li')).toHaveText([/cleanest/, /robust/]);
  await expect(step(graph, 'try')).toContainText(/smallest.*Not accepted/);
  expect(project.git('status', '--porcelain')).toBe('');

  await editor.reload();
  graph = await editor.webview('.ranking');
  await inspectBothWidths(editor, graph, 'workflow-ranking');
  await button(graph, 'Compare').press('Enter');
  await expect(editor.page.locator('.multiDiffEditor')).toContainText(/Candidate 3[^]*Candidate 2/);
  await expect(editor.page.locator('.multiDiffEditor')).toContainText(/quantity.\?\?.1/);
  await editor.screenshot('workflow-compare');
  await editor.command('workbench.action.closeActiveEditor');

  const winner = graph.getByRole('listitem', { name: 'Candidate 3' });
  await button(winner, 'Review').click();
  await expect(editor.page.locator('.multiDiffEditor')).toContainText('item.quantity');
  await editor.command('workbench.action.closeActiveEditor');
  await button(winner, 'Apply').click();
  await expect(editor.notification('Applied the changes')).toBeVisible();
  expect(project.read('src/cart.js')).toContain('item.price * item.quantity;');
  expect(project.git('status', '--porcelain').trim()).toBe('M src/cart.js');
  await expect(winner.getByRole('button')).toHaveText(['Review', 'Undo Apply']);

  await editor.start('deputy.chatHistory');
  await editor.pick('Fix the subtotal');
  const chat = await editor.webview('.composer');
  await expect(chat.locator('.ranking li')).toHaveText([/cleanest.*Applied/, /robust/]);
  await expect(chat.locator('.scroller')).not.toContainText('worktreeOf');
  await inspect(editor, chat, 'chat-ranking');
});

const AUDIT = `description: Scan each area, then merge the reports
inputs: { focus: { default: injection } }
steps:
  - { id: map, agent: Explore, prompt: Map the project }
  - id: scan
    agent: security-auditor
    needs: [map]
    forEach: [frontend, backend, infra]
    prompt: Audit {{item}} for {{inputs.focus}}
  - { id: licences, agent: Explore, needs: [map], prompt: List the licences }
  - { id: merge, agent: general-purpose, needs: [scan], prompt: "Merge {{steps.scan.result}}" }
  - { id: report, agent: Plan, needs: [merge, licences], prompt: "Report on {{steps.merge.result}}" }
`;
const FILE = '.deputy/workflows/audit.yaml';

test('/name starts a workflow, whose graph stops, resumes and retries it', async ({ launch, standIn }) => {
  const api = await standIn(
    byTask({
      'Report on': (request) => (taskText(request).includes('gaps') ? 'Half an audit.' : 'The **whole** audit.'),
      Merge: (request) => (taskText(request).includes('FAILED') ? 'It has gaps.' : 'All is there.'),
      'Audit backend': inOrder({ until: gate().opened }, refusal('Not this one.'), 'Clean.'),
      'Audit infra': inOrder({ until: gate().opened }, refusal('Nor this one.'), 'Clean.'),
    }),
  );
  const editor = await launch({ project: makeProject({ [FILE]: AUDIT }, { from: EXAMPLE, git: true }), api });
  const chat = await openChat(editor);
  await say(chat, '/audit focus=leaked secrets');
  await expect.poll(() => api.requests.map(taskText)).toContain('Audit infra for leaked secrets');
  await chat.getByRole('button', { name: /^audit/ }).click();

  const graph = await editor.webview('.graph');
  await expect(step(graph, 'scan')).toContainText('1 of 3 done');
  await inspectBothWidths(editor, graph, 'workflow-running');
  await button(graph, 'Stop').click();
  await expect(step(graph, 'scan')).toHaveAttribute('data-status', 'cancelled');
  await button(graph, 'Resume').click();
  await expect(graph.locator('.result')).toContainText('Half an audit.');
  await inspect(editor, graph, 'workflow-partial');

  api.requests.length = 0;
  await button(graph, 'Retry scan: backend').press('Enter');
  await expect(step(graph, 'scan')).toContainText('2 of 3 done');
  await expect(step(graph, 'scan').locator('.disclosure')).toHaveText([/Nor this one/]);
  await expect(button(graph, 'Resume')).toBeVisible();
  expect(api.requests).toHaveLength(1);
  await button(graph, 'Retry scan: infra').click();
  await expect(graph.locator('.result')).toContainText('The whole audit.');
  expect(api.requests.map((request) => taskText(request).split(' ')[0])).toEqual(['Audit', 'Audit', 'Merge', 'Report']);
  await editor.screenshot('workflow-retried');

  await step(graph, 'scan')
    .getByRole('button', { name: /^frontend/ })
    .press('Enter');
  await expect((await transcriptOf(editor, 'security-auditor')).locator('.scroller')).toContainText('Audit frontend');
});

test('a mistyped check is corrected in the graph, and only the check runs again', async ({ launch, standIn }) => {
  const steps = [
    { id: 'fix', agent: 'general-purpose', prompt: 'Fix it', until: { run: '{{inputs.check}}', rounds: 1 } },
    { id: 'show', needs: 'fix', run: "echo '# not *Markdown*'" },
  ];
  const files = {
    '.deputy/workflows/mend.yaml': { inputs: { check: null }, steps },
    '.claude/settings.json': { permissions: { allow: ['Bash', 'Edit'] } },
  };
  const edit = call('Edit', { file_path: 'src/cart.js', old_string: 'item.price;', new_string: 'item.cost;' });
  const api = await standIn(byTurn(edit, 'Fixed.'));
  const editor = await launch({ project: makeProject(files, { from: EXAMPLE, git: true }), api });
  await editor.command('deputy.runWorkflow', 'mend', 'check=ture');
  const graph = await editor.webview('.graph');
  await expect(step(graph, 'fix')).toHaveAttribute('data-status', 'failed');
  await inspectBothWidths(editor, graph, 'workflow-failed');
  await button(graph, 'Resume with Changes…').click();
  await expect(editor.quickInput.getByRole('textbox')).toHaveValue('ture');
  await editor.answer('check', 'true');
  await expect(graph.locator('.result pre')).toHaveText('# not *Markdown*');
  expect(api.requests).toHaveLength(2);
  await button(graph, 'Review Changes').click();
  await expect(editor.page.locator('.multiDiffEditor')).toContainText('item.cost');
});

test('workflow files are listed, checked, copied and made, also in Restricted Mode', async ({ launch }) => {
  const project = makeProject({}, { from: EXAMPLE });
  const editor = await launch({ project, restricted: true });
  await showWelcome(editor);

  project.write(FILE, AUDIT.replace('security-auditor', 'security-audtor'));
  await expect(editor.row(/^audit/)).toContainText('Broken.');
  await editor.row(/^audit/).click();
  const diagnostics = () =>
    editor.host(({ vscode }) =>
      vscode.languages
        .getDiagnostics()
        .flatMap(([, list]) => list.map((each) => `${each.range.start.line + 1}: ${each.message}`)),
    );
  await expect.poll(diagnostics).toEqual([expect.stringMatching(/^6: .*Did you mean security-auditor/)]);
  await editor.screenshot('workflows-broken');
  await editor.page.locator('.view-lines').getByText('security-audtor').click();
  await editor.page.keyboard.press('End');
  for (let left = 0; left < 3; left++) await editor.page.keyboard.press('ArrowLeft');
  await editor.page.keyboard.type('i');
  await editor.command('workbench.action.files.save');
  await expect(editor.row(/^audit/)).toContainText('Scan each area');
  await expect.poll(diagnostics).toEqual([]);

  await editor.row('quality-gate').click();
  await expect(editor.page.locator('.editor-instance .view-lines')).toContainText('failOn');
  await editor.contextMenu(editor.row('quality-gate'), 'Copy Workflow to Project');
  await expect(editor.page.locator('.breadcrumbs-control')).toContainText('.deputy');
  expect(project.read('.deputy/workflows/quality-gate.yaml')).toContain('failOn: high');

  await editor.start('deputy.newWorkflow');
  await editor.pick('User');
  await editor.answer('Name the workflow', 'mine');
  await expect(editor.row(/^mine/)).toContainText('Ask about each folder');
  await editor.screenshot('workflows-view');
  renameSync(project.path('.deputy'), project.path('put-aside'));
  await expect(editor.row(/^audit/)).toHaveCount(0);

  await editor.start('deputy.runWorkflow', 'mine');
  await expect(editor.notification('Restricted Mode')).toBeVisible();
});

test('statistics show which agents earn their keep, and follow new runs', async ({ launch, standIn }) => {
  const project = makeProject({ [FILE]: AUDIT }, { from: EXAMPLE, git: true });
  const usage = {
    input_tokens: 4000,
    cache_read_input_tokens: 12_000,
    cache_creation_input_tokens: 0,
    output_tokens: 900,
  };
  const api = await standIn(byTask({ 'Audit infra': () => refusal('No.'), Audit: () => ({ text: 'Clean.', usage }) }));
  const editor = await launch({ project, api });
  await editor.command('deputy.showStats');
  await expect((await editor.webview('.stats')).locator('.stats')).toContainText('No runs yet');

  for (const verdict of ['applied', 'applied', 'dismissed'] as const)
    recordResolution(project.workspace, 'security-auditor', verdict);
  await editor.command('deputy.runWorkflow', 'audit', '');
  await expect((await editor.webview('.result')).locator('.workflow-head')).toContainText('Some items failed');
  await editor.command('deputy.showStats');
  let page = await editor.webview('.totals');
  await expect(page.locator('tbody tr').first()).toHaveText(/^security-auditor367%.*\$.*%2 applied, 1 dismissed$/);
  await inspectBothWidths(editor, page, 'stats');

  await button(page, 'Success').press('Enter');
  await expect(page.locator('tbody th').last()).toHaveText('security-auditor');
  await editor.reload();
  page = await editor.webview('.totals');
  await expect(page.locator('tbody th').last()).toHaveText('security-auditor');
});
