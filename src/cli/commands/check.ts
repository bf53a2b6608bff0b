import type { Command } from 'commander';
import type { CheckedFile } from '../../core/authoring/index.ts';
import { fixAll, type Problem, positionAt } from '../../core/config/problem.ts';
import { shownPath } from '../../core/system/paths.ts';
import { configOf } from '../options.ts';
import { printJson, printText } from '../print.ts';
import { tell } from '../terminal.ts';

interface Row extends Pick<Problem, 'severity' | 'code' | 'message'> {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export function declare(program: Command): void {
  program
    .command('check')
    .description('find mistakes in agent, command, skill, plugin, settings and workflow files')
    .argument('[paths...]', "files or folders (default: the project's)")
    .option('--fix', 'apply the fixes that keep what each agent does')
    .option('--json', 'print the problems as JSON')
    .action(check);
}

async function check(paths: string[], options: { fix?: boolean; json?: boolean }): Promise<void> {
  const { AGENT_FILES, PLUGIN_FILES, SETTINGS_FILES, SKILL_FILES, checkFiles } = await import(
    '../../core/authoring/index.ts'
  );
  const { WORKFLOW_FILES } = await import('../../core/workflows/index.ts');
  const config = await configOf();
  const { workspace } = config;
  // Another kind of file is checked by adding it to this list.
  const checked = checkFiles(config, paths, [AGENT_FILES, SKILL_FILES, PLUGIN_FILES, SETTINGS_FILES, WORKFLOW_FILES]);
  const files = options.fix ? await fix(checked, workspace.root) : checked;
  const rows = files.flatMap(({ file, text, problems }) => {
    const shown = problems.length > 0 ? shownPath(workspace.root, file) : file;
    return problems.map(
      ({ start, severity, code, message }): Row => ({
        file: shown,
        ...positionAt(text, start),
        severity,
        code,
        message,
      }),
    );
  });
  if (options.json) printJson(rows);
  else printText(report(rows, files));
  if (rows.some(({ severity }) => severity === 'error')) process.exitCode = 1;
}

async function fix(files: readonly CheckedFile[], root: string): Promise<CheckedFile[]> {
  const { writeAtomically } = await import('../../core/system/files.ts');
  return files.map((checked) => {
    // Bytes that are not UTF-8 would not survive being written back.
    if (!checked.problems.some(isFixable) || checked.text.includes('\uFFFD')) return checked;
    const text = fixAll(checked.text, (each) => checked.recheck(each));
    writeAtomically(checked.file, text);
    tell(`Fixed ${shownPath(root, checked.file)}`);
    return { ...checked, text, problems: checked.recheck(text) };
  });
}

function isFixable({ fixes }: Problem): boolean {
  return fixes.some(({ safe }) => safe);
}

function report(rows: readonly Row[], files: readonly CheckedFile[]): string {
  if (files.length === 0) return 'There is nothing to check. Agent files belong in .claude/agents.';
  const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;
  const of = (severity: Row['severity']): number => rows.filter((row) => row.severity === severity).length;
  const fixable = files.flatMap(({ problems }) => problems).filter(isFixable).length;
  const totals = [count(of('error'), 'error'), count(of('warning'), 'warning'), count(of('info'), 'hint')].join(', ');
  return [
    ...rows.map(
      ({ file, line, column, severity, code, message }) =>
        `${file}:${line}:${column}: ${severity}: ${message} [${code}]`,
    ),
    `${count(files.length, 'file')}: ${rows.length > 0 ? totals : 'no problems'}.${fixable > 0 ? ` --fix can put right ${fixable}.` : ''}`,
  ].join('\n');
}
