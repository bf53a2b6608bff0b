// The verdict on a command line: each command in it, and each file that those touch, must pass.
import { dirname } from 'node:path';
import { headline } from '../../../protocol/format.ts';
import { cite } from '../../config/rules.ts';
import { attempt } from '../../system/errors.ts';
import { isInside, resolveLinks } from '../../system/paths.ts';
import type { Policy } from '../policy.ts';
import {
  allowedBy,
  ask,
  outOfScope,
  READ_ONLY_MODE,
  refuse,
  restrictionOn,
  strictest,
  type Verdict,
} from '../verdict.ts';
import { commandText, matching, perhapsRestricting, permitting, restricting, shellRules } from './command-rules.ts';
import { type Arg, expand, hasGlob, locate, type Situation, situationsOf } from './expand.ts';
import { type GitCall, type GitFacts, isInBareRepository, readGitCall, worktreeBreach } from './git.ts';
import { type Effects, type Touch, touching } from './options.ts';
import { type Step, stepsOf } from './parse.ts';
import { effectsOf, fedEffectsOf } from './programs.ts';
import { rulesFor } from './suggest.ts';
import { decideTouch } from './touches.ts';
import { literalOf } from './words.ts';
import { type Invocation, programOf } from './wrappers.ts';

const MAX_LENGTH = 200_000;
const MAX_STEPS = 2000;
const MAX_CHECK_MS = 10_000;

export function decideCommand(command: string, policy: Policy, git?: GitFacts): Verdict {
  const steps = checkableSteps(command);
  if (!steps) return refuse('This command is too long or too deeply nested to check. Split it up.');
  if (policy.scope && shellRules(policy.scope.rules).length === 0) return outOfScope('Bash', policy, []);
  const start = startOf(command, policy);
  const shown = decideTouches(touching('read', git?.files ?? []), true, 'git', start, policy);
  const verdicts = [
    restrictionOn(quoted(command), policy, matching(command)),
    { ...shown, reason: `${shown.reason} Git would print it: leave it out with ':!path'.` },
  ];
  const deadline = Date.now() + MAX_CHECK_MS;
  for (const step of steps) {
    for (const situation of situationsOf(step, start)) {
      if (Date.now() > deadline) return refuse('This command covers too many files to check. Narrow it.');
      verdicts.push(decideStep(step, situation, policy, git));
    }
  }
  const verdict = strictest(verdicts);
  const isOrdinary = verdict.decision === 'ask' && verdict.level === 'ordinary';
  const exact =
    isOrdinary && shellRules(policy.allow).find((rule) => rule.spec === command.trim() && !rule.spec.includes('*'));
  return exact ? allowedBy(exact) : verdict;
}

/** The calls of git in a command line that only read, each with its text. */
export function readingGitCalls(command: string, policy: Policy): (GitCall & { readonly text: string })[] {
  return (checkableSteps(command) ?? []).flatMap((step) => {
    if (step.kind !== 'command' || !/^(.*\/)?git$/.test(literalOf(step.words[0]) ?? 'git')) return [];
    return situationsOf(step, startOf(command, policy)).flatMap((situation) => {
      const { argv, contained } = effectsOfCall(step, situation);
      const git = contained && gitCallOf(argv, situation);
      return git ? [{ ...git, text: commandText(step) }] : [];
    });
  });
}

/** The paths that a command line is known to write, and whether it may write others. */
export function commandWrites(command: string, policy: Policy): { paths: string[]; mayChangeMore: boolean } {
  const effects = (checkableSteps(command) ?? []).flatMap((step) =>
    situationsOf(step, startOf(command, policy)).map((situation) => {
      const { contained, touches } =
        step.kind === 'command'
          ? effectsOfCall(step, situation)
          : { contained: true, touches: touching(step.kind, expand(step.target, situation)) };
      const written = touches.filter(({ kind }) => kind === 'write' || kind === 'output');
      return { contained, paths: written.map(({ path }) => locate(path, situation.dir)) };
    }),
  );
  return {
    paths: effects.flatMap(({ paths }) => paths).filter((path) => path !== undefined),
    mayChangeMore: effects.some(({ contained, paths }) => !contained || paths.includes(undefined)),
  };
}

function checkableSteps(command: string): Step[] | undefined {
  // Thousands of nested commands overflow the parser's stack.
  const steps = command.length > MAX_LENGTH ? undefined : attempt(() => stepsOf(command));
  return steps && steps.length <= MAX_STEPS ? steps : undefined;
}

function startOf(command: string, { cwd, workspace }: Policy): Situation {
  // A variable that the command sets itself no longer has the value that it started with.
  return { dir: cwd, variables: new Map([['HOME', /(?<!\$\{?)HOME/.test(command) ? undefined : workspace.home]]) };
}

function decideStep(step: Step, situation: Situation, policy: Policy, git?: GitFacts): Verdict {
  if (step.kind === 'command') return decideInvocation(step, situation, policy, git);
  return decideTouches(
    touching(step.kind, expand(step.target, situation)),
    false,
    step.target.source,
    situation,
    policy,
  );
}

function decideInvocation(call: Invocation, situation: Situation, policy: Policy, git?: GitFacts): Verdict {
  const text = commandText(call);
  const { argv, contained, touches } = effectsOfCall(call, situation);
  const rule = policy.allow.find(permitting(call));
  const files = decideTouches(touches, rule !== undefined || call.vouched || !contained, text, situation, policy);
  const limit = strictest([
    limitOn(call, call.fed ? [...argv, undefined] : argv, policy),
    limitOnGit(argv, situation, policy),
  ]);
  if (call.vouched) return strictest([limit, files]);
  const doubt = git?.doubts.has(text) ? ` ${git.doubts.get(text)}` : '';
  const approval = rule ? allowedBy(rule) : ask('ordinary', `${quoted(text)} needs approval.${doubt}`, rulesFor(call));
  const unread = {
    ...READ_ONLY_MODE,
    reason: `${READ_ONLY_MODE.reason} ${quoted(text)} is not known to only read.${doubt}`,
  };
  return strictest([
    limit,
    scopeOn(call, policy),
    files,
    contained && !doubt ? undefined : policy.mode === 'plan' ? unread : approval,
  ]);
}

function effectsOfCall(call: Invocation, situation: Situation): Effects & { readonly argv: readonly Arg[] } {
  const expanded = call.words.map((word) => ({ word, args: expand(word, situation) }));
  const argv = expanded.flatMap(({ args }) => args);
  const matched = expanded.flatMap(({ word, args }) => (hasGlob(word) ? args : []));
  const [name = '', ...args] = argv;
  const program = programOf(name);
  // In a pipeline, ripgrep searches its input and not the folder.
  const { contained, touches } = call.fed
    ? fedEffectsOf(
        program,
        args,
        call.feeder?.flatMap((word) => expand(word, situation)),
      )
    : effectsOf(program, program === 'rg' && call.feeder ? [...args, '-'] : args);
  const gitDir = gitCallOf(argv, situation)?.dir;
  // A glob's order depends on the locale, so any of its matches may be read as a file and not as the pattern.
  const mayBeRead =
    /^(.?grep|rg|sed|awk|jq)$/.test(program) && matched.length > 1 && !touches.some(({ path }) => path === matched[0]);
  return {
    argv,
    contained: contained && name === program && call.settings.length === 0 && !(gitDir && isInBareRepository(gitDir)),
    touches: [
      ...touches,
      // A command that is put together as it runs may be `cat` or `tee`.
      ...(argv[0] === undefined ? [...touching('read', [undefined]), ...touching('write', [undefined])] : []),

      ...touching('read', mayBeRead ? matched.slice(0, 1) : []),
      ...touching('list', [...new Set(matched.map((path) => path && dirname(path)))]),
    ],
  };
}

function decideTouches(
  touches: readonly Touch[],
  approved: boolean,
  text: string,
  { dir }: Situation,
  policy: Policy,
): Verdict {
  return strictest(
    touches.map((touch) => decideTouch({ ...touch, path: locate(touch.path, dir) }, approved, headline(text), policy)),
  );
}

function limitOn(call: Invocation, argv: readonly Arg[], policy: Policy): Verdict {
  const subject = quoted(commandText(call));
  const possible = [...policy.deny, ...policy.ask].find(perhapsRestricting(argv));
  return strictest([
    restrictionOn(subject, policy, restricting(call, argv)),
    possible && ask('binding', `What ${subject} runs is not known beforehand, and ${cite(possible)} may cover it.`),
  ]);
}

function limitOnGit(argv: readonly Arg[], situation: Situation, policy: Policy): Verdict | undefined {
  const git = gitCallOf(argv, situation);
  if (!git) return undefined;
  const entersWorktree = git.dir !== undefined && isInside(resolveLinks(policy.workspace.deputyHome), git.dir);
  const breach = worktreeBreach(git, policy.mirror !== undefined || entersWorktree);
  return breach === undefined ? undefined : refuse(breach);
}

/** A call of git, with its folder resolved. */
function gitCallOf([name = '', ...args]: readonly Arg[], situation: Situation): GitCall | undefined {
  if (programOf(name) !== 'git') return undefined;
  const call = readGitCall(args);
  const dir = locate(call.dir, situation.dir);
  return { ...call, dir: dir && resolveLinks(dir) };
}

function scopeOn(call: Invocation, policy: Policy): Verdict | undefined {
  const listed = policy.scope && shellRules(policy.scope.rules);
  const onlyMoves = call.words[0]?.source === 'cd' && call.settings.length === 0;
  if (!listed || onlyMoves || listed.some(permitting(call))) return undefined;
  return outOfScope(quoted(commandText(call)), policy, listed);
}

function quoted(command: string): string {
  return `\`${headline(command, 120)}\``;
}
