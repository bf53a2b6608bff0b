// The script of `npm run demo`. The words are fixed; the tools, permissions, worktrees and views are Deputy's own.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Finding } from '../../src/protocol/findings.ts';
import {
  type Answer,
  byTurn,
  call,
  delegate,
  lastResults,
  lastText,
  type Reply,
  type Request,
  type Script,
  systemText,
  taskText,
  together,
  toolNames,
} from './server.ts';

const LABEL = '*Scripted demo: no model wrote this.*';

/** Each is reported on the line that holds `code`, if the reviewer was shown that line. */
const BUGS: readonly (Omit<Finding, 'line'> & { readonly code: string })[] = [
  {
    file: 'src/cart.js',
    code: 'sum += item.price;',
    severity: 'high',
    summary: 'The subtotal ignores quantities.',
    failure_scenario: 'Three copies of a book at 12.00 cost 12.00.',
    suggestion: '    sum += item.price * item.quantity;',
  },
  {
    file: 'src/cart.js',
    code: 'return amount - (amount * percent) / 100;',
    severity: 'medium',
    summary: 'A discount can leave a fraction of a cent.',
    failure_scenario: 'READER on 1999 cents gives 1499.25.',
    suggestion: '  return amount - Math.round((amount * percent) / 100);',
  },
  {
    file: 'src/cart.js',
    code: 'amount > FREE_SHIPPING_FROM',
    severity: 'low',
    summary: 'An order of exactly 50.00 pays for shipping, against the comment.',
    suggestion: '  return amount >= FREE_SHIPPING_FROM ? 0 : SHIPPING;',
  },
  {
    file: 'src/stock.js',
    code: 'const available = await store.get(isbn);',
    severity: 'medium',
    summary: 'The count is read and written in two steps.',
    failure_scenario: 'Two orders for the last copy both read 1, and both succeed.',
  },
  {
    file: 'src/stock.js',
    code: 'items.forEach(async (item) => {',
    severity: 'high',
    summary: 'forEach does not wait for the reservations.',
    failure_scenario: 'An order for a sold-out book succeeds, and the unhandled rejection ends the process.',
  },
  {
    file: 'src/invoices.js',
    code: 'readFile(join(folder, name)',
    severity: 'critical',
    summary: 'The name can leave the invoice folder.',
    failure_scenario: '/invoices?name=../../.env returns any file that the server can read.',
  },
  {
    file: 'src/invoices.js',
    code: '<h1>Invoice for ',
    severity: 'high',
    summary: "The customer's name goes into HTML unescaped.",
    failure_scenario: 'A name that holds a script tag runs in the browser of whoever opens the invoice.',
  },
];

const HELP = `This window answers from a script, which knows four things:

- Right-click a file in \`src\` and choose **Review with code-reviewer**.
- Ask "Audit the shop for bugs, in parallel".
- Ask "@bug-fixer the cart's total is wrong".
- Run a ready workflow, such as "/best-of-n fix the total". Whatever the task, the script works on the cart's total.

For a real model, run \`npm start\`.`;

const QUANTITY_TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { subtotal } from '../src/cart.js';

test('every copy is paid for', () => {
  assert.equal(subtotal([{ price: 1200, quantity: 3 }]), 3600);
});
`;

const read = (file: string): Reply => call('Read', { file_path: file });
const npmTest = call('Bash', { command: 'npm test', description: 'Run the tests' });
const bugsIn = (...files: string[]): string =>
  BUGS.filter((bug) => files.includes(bug.file))
    .map((bug) => `- \`${bug.file}\`: ${bug.summary} ${bug.failure_scenario ?? ''}`)
    .join('\n');

/** Goes on only if the last call worked, so that the script never claims what did not happen. */
const ifDone =
  (next: Answer): Script =>
  (request) => {
    const failure = lastResults(request).find((result) => result.isError);
    return failure ? `The script ends here, because ${failure.name} did not work:\n\n${failure.text}` : next;
  };

const AUDITOR = byTurn(
  { ...call('Grep', { pattern: 'readFile|<h1>', path: 'src' }), thinking: 'Look for paths and markup first.' },
  read('src/invoices.js'),
  ifDone(`Outside input reaches two places unchecked:\n\n${bugsIn('src/invoices.js')}`),
);

const TEST_RUNNER = byTurn(
  npmTest,
  ifDone(read('test/cart.test.js')),
  ifDone('The tests pass. None buys more than one copy of a book, and none calls `reserveAll`.'),
);

const EXPLORER = byTurn(
  call('Glob', { pattern: 'src/*.js' }),
  together(read('src/cart.js'), read('src/stock.js')),
  ifDone(`The checkout has these faults:\n\n${bugsIn('src/cart.js', 'src/stock.js')}`),
);

const FIXER = byTurn(
  { ...read('src/cart.js'), thinking: 'The total is built on the subtotal, so start there.' },
  {
    ...call('Write', { file_path: 'test/quantity.test.js', content: QUANTITY_TEST }),
    text: '`subtotal` never reads `quantity`. First, a test that shows it.',
  },
  ifDone(
    call('Edit', { file_path: 'src/cart.js', old_string: 'item.price;', new_string: 'item.price * item.quantity;' }),
  ),
  ifDone(npmTest),
  ifDone('`subtotal` counted each book once. It now multiplies by the quantity, and the new test passes.'),
);

const EXPLORE_TASK = 'Read the cart and stock code, and list its logic errors.';

function converse(request: Request): Answer {
  const reports = lastResults(request);
  if (reports.length > 0)
    return `The agents have reported.\n\n${reports.map((report) => report.text.replace(/<\/?agent-report[^>]*>/g, '')).join('\n\n')}`;
  if (/audit|parallel/i.test(lastText(request))) {
    const agents = together(
      delegate('security-auditor', 'Audit src/ for ways in which a customer could attack the shop.', {
        description: 'Audit the inputs',
      }),
      delegate('test-runner', 'Run the tests, and say what they miss.', { description: 'Run the tests' }),
      delegate('Explore', EXPLORE_TASK, { description: 'Read the checkout' }),
    );
    return { ...agents, text: 'Three agents will look at once.' };
  }
  return /\bfix\b/i.test(lastText(request)) ? delegate('bug-fixer', "Fix the cart's total.") : HELP;
}

function review(shown: string, project: string): Answer {
  const findings = BUGS.filter((bug) => shown.includes(bug.code)).map(({ code, ...bug }) => {
    const lines = readFileSync(join(project, bug.file), 'utf8').split('\n');
    const line = lines.findIndex((text) => text.includes(code)) + 1;
    return { ...bug, line: line || undefined, summary: `${bug.summary} (scripted demo)` };
  });
  return findings.length > 0 ? call('ReportFindings', { findings }) : `This code was not reviewed. ${HELP}`;
}

/** The steps of the ready workflows, by the words of their prompts. Those that change files all fix the subtotal. */
function workflowStep(task: string, project: string): Script | undefined {
  const hand =
    (value: object): Script =>
    () =>
      call('ReportResult', value);
  const subtotal = 'The subtotal counts every copy (scripted demo).';
  const steps: [RegExp, Script][] = [
    [/^Find what someone needs/, EXPLORER],
    [
      /^Look only at/,
      () =>
        bugsIn(...BUGS.map(({ file }) => file).filter((file) => file.startsWith(/at (.*?),/.exec(task)?.[1] ?? ''))) ||
        'The script knows nothing of this part.',
    ],
    [/^Merge these reports/, () => task.slice(task.indexOf('## '))],
    [/^Turn this request/, hand({ goal: subtotal, criteria: ['Three copies at 12.00 cost 36.00.'] })],
    [/^Plan the changes/, hand({ changes: [{ file: 'src/cart.js', change: subtotal }] })],
    [
      /^Each candidate carried/,
      hand({
        reason: 'The script ranks them in order.',
        ranking: [...task.matchAll(/<candidate number="(\d+)"/g)].map(([, number]) => Number(number)),
      }),
    ],
    [/^Run the project's tests/, byTurn(npmTest, ifDone('The tests pass.'))],
    [
      /^Someone else says/,
      byTurn(npmTest, (request) =>
        call('ReportResult', {
          accepted: !lastResults(request)[0]?.isError,
          feedback: 'Judged by npm test (scripted demo).',
        }),
      ),
    ],
    [/^Read and review/, () => review(readFileSync(join(project, 'src/cart.js'), 'utf8'), project)],
    [
      /^This task has been implemented/,
      () => 'The script fixes only the subtotal, and leaves the other findings open.',
    ],
  ];
  return steps.find(([words]) => words.test(task))?.[1];
}

export function demoScript(project: string, wordDelayMs: number): Script {
  const roleOf = (request: Request): Script => {
    const system = systemText(request);
    const step = workflowStep(taskText(request), project);
    if (step) return step;
    if (toolNames(request).includes('ReportFindings')) return () => review(taskText(request), project);
    if (system.includes('You audit code for security flaws.')) return AUDITOR;
    if (system.includes("You run this project's tests")) return TEST_RUNNER;
    if (system.includes('You fix one bug at a time.')) return FIXER;
    if (taskText(request).includes(EXPLORE_TASK)) return EXPLORER;
    if (toolNames(request).includes('Agent')) return converse;
    return toolNames(request).includes('Edit') ? FIXER : () => HELP;
  };
  return async (request) => {
    const answer = await roleOf(request)(request);
    const reply = typeof answer === 'string' ? { text: `${answer.replaceAll(LABEL, '').trim()}\n\n${LABEL}` } : answer;
    return { ...reply, delayMs: 20 * wordDelayMs, wordDelayMs };
  };
}
