// The verdict on a command where there is a sandbox: whether it runs inside, and whether that spares an approval.
import { matchesWildcards, namesTool, type Rule } from '../../config/rules.ts';
import type { SandboxSettings } from '../../config/settings/sandbox.ts';
import type { SandboxPolicy } from '../../system/sandbox.ts';
import type { ShellAccess } from '../access.ts';
import { limitOnNamed } from '../named.ts';
import type { Policy } from '../policy.ts';
import { permitting } from '../shell/command-rules.ts';
import { stepsOf } from '../shell/parse.ts';
import { ask, refuse, strictest, type Verdict } from '../verdict.ts';

export type SandboxedPolicy = Policy & { readonly sandbox: SandboxSettings };

const SANDBOXED: Verdict = { decision: 'allow', by: 'sandbox', reason: 'It runs in the sandbox.' };

/** `byRules` judges the command itself, and `answered` adds the answer of the hooks or the mode to a question. */
export function decideSandboxed(
  access: ShellAccess,
  policy: SandboxedPolicy,
  byRules: (policy: Policy) => Verdict,
  answered: (verdict: Verdict) => Verdict,
): Verdict {
  const { sandbox } = policy;
  const plain = answered(byRules(policy));
  const inside = (verdict: Verdict): Verdict => {
    const hosts = (access.hosts ?? []).map((host) => answered(decideHost(host, policy)));
    const whole = strictest([verdict, ...hosts]);
    return whole.decision === 'deny' ? whole : { ...whole, sandboxed: true };
  };
  const outside: Verdict =
    plain.decision === 'ask' ? { ...plain, reason: `${plain.reason} It would run outside the sandbox.` } : plain;

  if (plain.decision !== 'deny' && isExcluded(access.command, sandbox)) return outside;
  // Nobody approves a routine command, so it cannot be the one that leaves.
  if (plain.decision === 'allow' && plain.by === 'routine') return inside(plain);
  if (access.outside && sandbox.mayLeave) return outside;
  if (plain.decision !== 'allow' && autoAllows(policy)) {
    const confined = answered(byRules({ ...policy, isConfined: true }));
    if (confined.decision === 'allow' || (confined.decision === 'ask' && confined.level === 'ordinary'))
      return inside(SANDBOXED);
  }
  return sandbox.enabled ? inside(plain) : outside;
}

/** Whether a command needs no approval while it is in the sandbox. */
export function autoAllows({ sandbox, mirror, mode, scope, deny, ask }: Policy): boolean {
  if (!sandbox || mode === 'plan' || !(sandbox.autoAllow ?? mirror !== undefined)) return false;
  // A program must read the system's files to start at all, so the sandbox cannot hold it to a list of files.
  const reads = (rule: Rule): boolean => namesTool(rule, 'Read');
  const listed = scope?.rules.filter(reads) ?? [];
  const hasList = listed.length > 0 && listed.every((rule) => rule.spec !== undefined);
  return !hasList && ![...deny, ...ask].some((rule) => reads(rule) && rule.spec === undefined);
}

function isExcluded(command: string, { excludedCommands }: SandboxSettings): boolean {
  if (excludedCommands.length === 0 || /`|[$<>]\(/.test(command)) return false;
  return stepsOf(command).every((step) => step.kind === 'command' && excludedCommands.some(permitting(step)));
}

function decideHost(host: string, policy: SandboxedPolicy): Verdict {
  const { allowedDomains, isStrict, options } = policy.sandbox;
  if (isAmong(host, options.deniedDomains ?? [])) return refuse(`${host} is in sandbox.network.deniedDomains.`);
  const rules = { allow: [], ask: hostRules(policy.ask), deny: hostRules(policy.deny), scope: undefined };
  const limit = limitOnNamed('WebFetch', { kind: 'fetch', url: `https://${host}` }, rules);
  if (isAmong(host, [...allowedDomains, ...domainsOf(policy.allow)])) return limit;
  if (isStrict) return refuse(`${host} is not in sandbox.network.allowedDomains, and strictAllowlist is set.`);
  return strictest([limit, ask('ordinary', `The command wants to reach ${host}.`, [`WebFetch(domain:${host})`])]);
}

/** The network of a command that was allowed the hosts in `asked`. */
export function networkOf(policy: SandboxedPolicy, asked: readonly string[]): Pick<SandboxPolicy, 'hosts' | 'options'> {
  const { enabled, allowedDomains, options } = policy.sandbox;
  const unasked = domainsOf(policy.ask).filter((domain) => !asked.some((host) => isAmong(host, withBelow(domain))));
  const closed = [...domainsOf(policy.deny), ...unasked].flatMap(withBelow);
  return {
    hosts: [...asked, ...allowedDomains, ...(enabled ? domainsOf(policy.allow) : [])],
    options: { ...options, deniedDomains: [...(options.deniedDomains ?? []), ...closed] },
  };
}

function hostRules(rules: readonly Rule[]): Rule[] {
  return rules.filter((rule) => namesTool(rule, 'WebFetch') && rule.spec !== undefined);
}

function domainsOf(rules: readonly Rule[]): string[] {
  return hostRules(rules).flatMap(({ spec = '' }) => /^domain:\s*([^/]+)$/i.exec(spec)?.[1] ?? []);
}

function withBelow(domain: string): string[] {
  return domain.startsWith('*') ? [domain] : [domain, `*.${domain}`];
}

/** A pattern without a port stands for every port. */
function isAmong(host: string, patterns: readonly string[]): boolean {
  const names = [host, host.replace(/:\d+$/, '')];
  return patterns.some((pattern) => names.some((name) => matchesWildcards(pattern.toLowerCase(), name.toLowerCase())));
}
