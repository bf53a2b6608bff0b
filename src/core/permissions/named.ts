// The verdict on a call that touches no path and runs no command: rules match it by a name, if at all.

import { matchesWildcards, namesTool, type Rule } from '../config/rules.ts';
import type { Access } from './access.ts';
import type { Policy, Rules } from './policy.ts';
import {
  allowedBy,
  ask,
  outOfScope,
  READ_ONLY_MODE,
  ROUTINE,
  restrictionOn,
  strictest,
  type Verdict,
} from './verdict.ts';

type NamedAccess = Exclude<Access, { kind: 'read' | 'write' | 'shell' }>;

export function decideNamed(tool: string, access: NamedAccess, policy: Policy): Verdict {
  const changesThings = access.kind === 'mcp' && !access.readOnly;
  return strictest([
    limitOnNamed(tool, access, policy),
    changesThings && policy.mode === 'plan' ? READ_ONLY_MODE : approvalOf(tool, access, policy),
  ]);
}

/** What deny rules, ask rules and the agent's `tools` say of it. */
export function limitOnNamed(tool: string, access: NamedAccess, rules: Rules): Verdict {
  const subject = subjectOf(tool, access);
  const listed = rules.scope?.rules.filter((rule) => namesTool(rule, tool));
  const inScope = !listed || listed.some((rule) => matches(rule, tool, access) === true);
  return strictest([
    restrictionOn(subject, rules, (rule) => matches(rule, tool, access) !== false),
    inScope ? undefined : outOfScope(subject, rules, listed),
  ]);
}

function approvalOf(tool: string, access: NamedAccess, policy: Policy): Verdict {
  if (access.kind === 'none' || access.kind === 'agent' || (access.kind === 'skill' && !access.approves))
    return ROUTINE;
  const rule = policy.allow.find((rule) => matches(rule, tool, access) === true);
  if (rule) return allowedBy(rule);
  if (access.kind === 'skill') {
    const reason = `${access.name} asks to use ${access.approves?.join(', ')} without approval.`;
    return ask('ordinary', reason, [`${tool}(${access.name})`]);
  }
  if (access.kind !== 'fetch') return ask('ordinary', `${tool} needs approval.`, [tool]);
  const host = hostOf(access.url);
  const rules = /^[^*(),]+$/.test(host) ? [`${tool}(domain:${host})`] : [];
  return ask('ordinary', `${host || access.url} is not an approved web host.`, rules);
}

/** Gives undefined when it is unclear whether the rule matches. Such a rule restricts, but does not permit. */
function matches(rule: Rule, tool: string, access: NamedAccess): boolean | undefined {
  const { spec } = rule;
  if (!namesTool(rule, tool)) return false;
  if (spec === undefined) return true;
  switch (access.kind) {
    case 'agent':
    case 'skill':
      return [access.name, ...(access.aliases ?? [])].some((name) =>
        spec.split(',').some((pattern) => matchesName(pattern.trim(), name)),
      );
    case 'fetch':
      return matchesAddress(spec, access.url);
    case 'search':
      return matchesWildcards(spec, access.query);
    default:
      return undefined;
  }
}

function matchesName(pattern: string, name: string): boolean {
  const patterns = [pattern, pattern.replace(/[: ]\*$/, '')];
  return patterns.some((one) => matchesWildcards(one.toLowerCase(), name.toLowerCase()));
}

function matchesAddress(spec: string, url: string): boolean | undefined {
  const host = hostOf(url);
  const written = spec.replace(/^domain:\s*/i, '');
  const domain = hostOf(written.includes('://') ? written : `http://${written}`) || written.toLowerCase();
  if (!matchesWildcards(domain, host)) return host.endsWith(`.${domain}`) ? undefined : false;
  return !/:\/\/[^/]+\/./.test(written) || matchesWildcards(written, new URL(url).href);
}

function hostOf(url: string): string {
  return URL.canParse(url) ? new URL(url).hostname.replace(/\.$/, '') : '';
}

function subjectOf(tool: string, access: NamedAccess): string {
  if (access.kind === 'fetch') return `Fetching ${access.url}`;
  return 'name' in access ? `${tool}(${access.name})` : tool;
}
