import { type Command, InvalidArgumentError } from 'commander';
import type { WorkflowEntry } from '../../core/workflows/index.ts';
import { batchOption, configOf, type RunOptions, withRunOptions } from '../options.ts';
import { printJson, printRun, printText } from '../print.ts';
import { resume } from './run.ts';

export function declare(program: Command): void {
  withRunOptions(program.command('workflow'))
    .description('run a workflow, or with no name list them')
    .argument('[name]')
    .addOption(batchOption())
    .option('--input <key=value>', 'give an input (repeatable)', addInput, {})
    .option('--resume <run-id>', 'go on with that run, with the file as it is now and these inputs changed')
    .action(
      async (name: string | undefined, options: RunOptions & { input: Record<string, string>; resume?: string }) => {
        const { commandsOf, discoverWorkflows, findWorkflow, inputsOfRun, workflowCommand } = await import(
          '../../core/workflows/index.ts'
        );
        const config = await configOf(options);
        if (name === undefined) return list(discoverWorkflows(config), options);

        const { readEvents } = await import('../../core/journal/index.ts');
        const { execute } = await import('../execute.ts');
        const { workflow, source, file = '', ...entry } = findWorkflow(config, name);
        const { model, permissionMode: mode, maxTurns, resume: runId } = options;
        const earlier =
          runId === undefined ? {} : inputsOfRun(entry.name, workflow, readEvents(config.workspace, runId));
        const command = {
          ...workflowCommand(entry.name, workflow, { ...earlier, ...options.input }),
          model,
          mode,
          maxTurns,
        };
        const commands = source === 'project' ? commandsOf(workflow) : [];
        printRun(
          await execute(
            options,
            runId === undefined ? command : (engine) => resume(engine, runId, '', options, command.plan),
            commands.map((label) => ({ file, kind: 'commands', label })),
          ),
          options,
        );
      },
    );
}

function addInput(pair: string, earlier: Record<string, string>): Record<string, string> {
  const at = pair.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as KEY=VALUE.');
  return { ...earlier, [pair.slice(0, at)]: pair.slice(at + 1) };
}

function list(entries: readonly WorkflowEntry[], options: { readonly json?: boolean }): void {
  if (options.json)
    return printJson(entries.map(({ text: _text, workflow, ...entry }) => ({ ...entry, inputs: workflow?.inputs })));
  const lines = entries.flatMap(({ name, source, description, workflow, faults }) => [
    `${name} (${source}): ${workflow ? description : 'broken'}`,
    ...Object.entries(workflow?.inputs ?? {}).map(([key, input]) =>
      `  --input ${key}=${input.default ?? '…'}  ${input.description ?? ''}`.trimEnd(),
    ),
    ...faults.map((fault) => `  ${fault}`),
  ]);
  return printText(lines.join('\n'));
}
