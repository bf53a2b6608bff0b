// The verdict on a command line: each command in it, and each file that those touch, must pass.
import { dirname } from 'node:path';
import { headline } from '../../../protocol/format.ts';
import { isInAny, resolveLinks } from '../places.ts';
import type { Policy } from '../policy.ts';
import { cite, namesTool, type Rule } from '../rule.ts';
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
import {
  matchesText,
  mayRestrict,
  permitsCommand,
  restrictsCommand,
  rulesFor,
  shellRules,
  textOf,
} from './command-rules.ts';
import { type Arg, expand, hasGlob, locate, type Situation, situationsOf } from './expand.ts';
import { isInBareRepository, readGitCall, snapshotLeak } from './git.ts';
import { type Effects, type Touch, touching } from './options.ts';
import { type Step, stepsOf } from './parse.ts';
import { effectsOf, fedEffectsOf } from './programs.ts';
import { type Cover, decideTouch, isStream } from './touches.ts';
import { type Invocation, programOf } from './wrappers.ts';

const MAX_LENGTH = 200_000;
const MAX_STEPS = 2000;

export function decideCommand(command: string, policy: Policy): Verdict {
  const steps = command.length > MAX_LENGTH ? undefined : stepsOf(command);
  if (!steps || steps.length > MAX_STEPS) return refuse('This command is too long to check. Split it up.');
  const listed = policy.scope && shellRules(policy.scope.rules);
  if (listed?.length === 0) return outOfScope('Bash', policy, []);
  // A variable that the command sets itself no longer has the value that it started with.
  const home = /(?<!\$\{?)HOME/.test(command) ? undefined : policy.workspace.home;
  const start = { dir: policy.cwd, variables: new Map([['HOME', home]]) };
  const whole = (rule: Rule): boolean => namesTool(rule, 'Bash') && matchesText(rule, command.trim());
  const verdict = strictest([
    restrictionOn(quoted(command), policy, whole),
    ...steps.flatMap((step) => situationsOf(step, start).map((situation) => decideStep(step, situation, policy))),
  ]);
  const isOrdinary = verdict.decision === 'ask' && verdict.weight === 'ordinary';
  const exact =
    isOrdinary && shellRules(policy.allow).find((rule) => rule.spec === command.trim() && !rule.spec.includes('*'));
  return exact ? allowedBy(exact) : verdict;
}

function decideStep(step: Step, situation: Situation, policy: Policy): Verdict {
  if (step.kind === 'command') return decideInvocation(step, situation, policy);
  const paths = expand(step.target, situation).filter((path) => !isStream(path));
  const cover = shellRules(policy.allow).some((rule) => rule.spec === undefined) ? 'workspace' : 'none';
  return strictest([
    step.kind === 'write' && paths.length > 0 ? scopeOnRedirect(policy) : undefined,
    decideTouches(touching(step.kind, paths), cover, step.target.source, situation, policy),
  ]);
}

function decideInvocation(call: Invocation, situation: Situation, policy: Policy): Verdict {
  const text = textOf(call);
  const expanded = call.words.map((word) => ({ word, args: expand(word, situation) }));
  const argv = expanded.flatMap(({ args }) => args);
  const matched = expanded.flatMap(({ word, args }) => (hasGlob(word) ? args : []));
  const { contained, touches } = effectsOfCall(call, argv, matched, situation);
  const rule = shellRules(policy.allow).find((rule) => permitsCommand(rule, call));
  const cover = rule || call.vouched || !contained ? 'all' : 'none';
  const files = decideTouches(touches, cover, text, situation, policy);
  const limit = limitOn(call, call.fed ? [...argv, undefined] : argv, situation, policy);
  if (call.vouched) return strictest([limit, files]);
  const approval = rule ? allowedBy(rule) : ask('ordinary', `${quoted(text)} needs approval.`, rulesFor(call));
  const unread = { ...READ_ONLY_MODE, reason: `${READ_ONLY_MODE.reason} ${quoted(text)} is not known to only read.` };
  return strictest([
    limit,
    scopeOn(call, policy),
    files,
    contained ? undefined : policy.mode === 'plan' ? unread : approval,
  ]);
}

function effectsOfCall(call: Invocation, argv: readonly Arg[], matched: readonly Arg[], situation: Situation): Effects {
  const [name = '', ...args] = argv;
  const program = programOf(name);
  const feeder = call.feeder?.flatMap((word) => expand(word, situation));
  const { contained, touches } = call.fed ? fedEffectsOf(program, args, feeder) : effectsOf(program, args);
  const gitDir = program === 'git' ? locate(readGitCall(args).dir, situation.dir) : undefined;
  const isPlanted = gitDir !== undefined && isInBareRepository(resolveLinks(gitDir));
  // The order of matches depends on the locale, so any of them may be a file where another seems to be the pattern.
  const readsMatches = matched.length > 1 && /^(.?grep|rg|sed|awk|jq)$/.test(program);
  return {
    contained: contained && name === program && call.settings.length === 0 && !isPlanted,
    touches: [
      ...touches,
      ...touching(
        'read',
        readsMatches ? matched.filter((path) => !touches.some((touch) => touch.path === path)).slice(0, 1) : [],
      ),
      ...touching('list', [...new Set(matched.map((path) => path && dirname(path)))]),
    ],
  };
}

function decideTouches(
  touches: readonly Touch[],
  cover: Cover,
  text: string,
  { dir }: Situation,
  policy: Policy,
): Verdict {
  return strictest(
    touches.map((touch) => decideTouch({ ...touch, path: locate(touch.path, dir) }, cover, headline(text), policy)),
  );
}

/** An agent that may run only certain commands, and has no tool that writes, cannot write by a redirect. */
function scopeOnRedirect(policy: Policy): Verdict | undefined {
  const rules = policy.scope?.rules;
  if (!rules || rules.some((rule) => namesTool(rule, 'Edit') || namesTool(rule, 'Write'))) return undefined;
  const listed = shellRules(rules);
  return listed.some((rule) => rule.spec === undefined) ? undefined : outOfScope('Writing a file', policy, listed);
}

function limitOn(call: Invocation, argv: readonly Arg[], { dir }: Situation, policy: Policy): Verdict {
  const subject = quoted(textOf(call));
  const possible = shellRules([...policy.deny, ...policy.ask]).find((rule) => mayRestrict(rule, argv));
  const git = programOf(argv[0] ?? '') === 'git' ? readGitCall(argv.slice(1)) : undefined;
  const gitDir = git && locate(git.dir, dir);
  const inWorktree =
    policy.mirror !== undefined ||
    (gitDir !== undefined && isInAny([resolveLinks(policy.workspace.deputyHome)], resolveLinks(gitDir)));
  const leak = git && snapshotLeak(git, inWorktree);
  return strictest([
    restrictionOn(subject, policy, (rule) => namesTool(rule, 'Bash') && restrictsCommand(rule, call, argv)),
    leak === undefined ? undefined : refuse(leak),
    possible && ask('binding', `What ${subject} runs is not known beforehand, and ${cite(possible)} may cover it.`),
  ]);
}

function scopeOn(call: Invocation, policy: Policy): Verdict | undefined {
  const listed = policy.scope && shellRules(policy.scope.rules);
  const onlyMoves = call.words[0]?.source === 'cd' && call.settings.length === 0;
  if (!listed || onlyMoves || listed.some((rule) => permitsCommand(rule, call))) return undefined;
  return outOfScope(quoted(textOf(call)), policy, listed);
}

function quoted(command: string): string {
  return `\`${headline(command, 120)}\``;
}
