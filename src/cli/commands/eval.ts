import { type Command, InvalidArgumentError } from 'commander';
import type { EvalOptions, ImproveOptions, RouteOptions } from '../evals.ts';
import { batchOption, collect, wholeNumber, withRunOptions } from '../options.ts';

export function declare(program: Command): void {
  const evaluate = withRunOptions(program.command('eval'))
    .description("run the agents' test cases, and compare versions or models")
    .argument('[path]', 'a case, a folder of cases, or a plugin (default: evals)')
    .option('--case <name>', 'only the cases with this name, which may be a glob (repeatable)', collect)
    .option('--tag <tag>', 'only the cases with this tag (repeatable)', collect)
    .option('--agent <name>', "only this agent's cases")
    .option('--runs <n>', "attempts at each case (default: the case's own, or 3)", wholeNumber)
    .option('--threshold <score>', 'the score from 0 to 1 that each case must reach (default: 1)', score)
    .option('--against <ref>', 'also run the agents as they were at this commit')
    .option('--deep', 'also run each review case as a deep review')
    .option('--judge-model <model>', 'the model of llm and baseline graders (default: fast)')
    .option('--shard <i/n>', 'only the i-th of n parts of the cases', shard)
    .addOption(batchOption())
    .option('--junit <file>', 'write the result as JUnit XML')
    .option('--fresh', 'start over, and do not resume a suite that stopped')
    .action(async (path: string | undefined, options: EvalOptions) =>
      (await import('../evals.ts')).evaluate(path, options),
    );
  const model = evaluate.options.find(({ long }) => long === '--model')?.argParser(collect);
  if (model) model.description = "replaces the agents' models; repeat it to find the cheapest that passes";

  withRunOptions(program.command('route'))
    .description('show which agent the main model would choose for a request, and run nothing')
    .argument('<request>')
    .option('--should <agent>', 'save it as a case that must go to this agent')
    .option('--should-not <agent>', 'save it as a case that must not')
    .action(async (request: string, options: RouteOptions) => (await import('../evals.ts')).route(request, options));

  withRunOptions(program.command('improve'))
    .description("propose a better description for an agent, and score it on the agent's routing cases")
    .argument('<agent>')
    .option('--runs <n>', "attempts at each case (default: the case's own, or 3)", wholeNumber)
    .action(async (agent: string, options: ImproveOptions) => (await import('../evals.ts')).improve(agent, options));
}

function score(value: string): number {
  if (!/^(0|1|0?\.\d+|1\.0+)$/.test(value)) throw new InvalidArgumentError('Give a number from 0 to 1, such as 0.8.');
  return Number(value);
}

function shard(value: string): EvalOptions['shard'] {
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(value)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError('Write it as 1/4, 2/4, 3/4 or 4/4.');
  return { index, count };
}
