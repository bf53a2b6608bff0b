// The allow rules that a run will probably need, going by its agent's tools and its task.
import { join } from 'node:path';
import { namesTool, type Rule } from '../config/rules.ts';
import type { RunContext } from '../context/run-context.ts';
import type { Access } from '../permissions/access.ts';
import { deciderFor } from '../permissions/decide.ts';
import { isOffered } from '../permissions/offer.ts';
import type { Policy } from '../permissions/policy.ts';
import type { Verdict } from '../permissions/verdict.ts';
import { readJsonFile } from '../system/json.ts';
import { recordOf } from '../system/values.ts';
import { policyOf } from './policy.ts';
import { commandPolicyOf } from './sandbox.ts';

const USUAL_COMMAND =
  /\b((npm|pnpm|yarn|bun) (run [\w:-]+|test|install|ci)|(cargo|go|dotnet|mvn|make) (test|build|check)|pytest|git (add|commit))\b/g;
const MAX_CANDIDATES = 12;

export async function likelyRules(context: RunContext, task: string): Promise<string[]> {
  await context.checkingOut;
  const agent = context.agent();
  const offers = (tool: string): boolean => isOffered(context.config(), agent, tool);
  const current = offers('Bash') ? (await commandPolicyOf(context))() : policyOf(context);
  const policy: Policy = { ...current, ...(context.mode() === 'dontAsk' && { mode: 'default' }) };
  const { autoAllows } = await import('../permissions/sandbox/decide.ts');
  const asksToRun = policy.mode !== 'plan' && !autoAllows(policy);
  const asksToEdit = !policy.mirror && policy.mode !== 'plan' && policy.mode !== 'acceptEdits';
  const writers = asksToEdit ? ['Edit', 'Write', 'NotebookEdit'].filter(offers) : [];
  const urls = (task.match(/https?:\/\/[^\s<>"'`),]+/g) ?? []).map((url): Access => ({ kind: 'fetch', url }));
  const searches = listed('WebSearch', policy).length > 0 || /\b(web|online|internet)\b/i.test(task);
  const servers = agent.tools ?? agent.mcpServers.map(({ name }) => `mcp__${name}`);
  const rules = [
    ...writers.flatMap((tool) => scoped(tool, policy)?.map((rule) => rule.text) ?? 'Edit'),
    ...(offers('Bash') && asksToRun ? await commandRules(task, agent.prompt, policy) : []),
    ...(offers('WebFetch') ? await rulesForCalls('WebFetch', urls, policy) : []),
    ...(offers('WebSearch') && searches ? ['WebSearch'] : []),
    ...servers.filter((text) => text.startsWith('mcp__')),
  ];
  const covers = (rule: Rule, text: string): boolean =>
    rule.text === text || (rule.spec === undefined && namesTool(rule, text.replace(/\(.*/s, '')));
  return [...new Set(rules)].filter((text) => !policy.allow.some((rule) => covers(rule, text)));
}

function listed(tool: string, { scope }: Policy): Rule[] {
  return scope?.rules.filter((rule) => namesTool(rule, tool)) ?? [];
}

/** The tool's entries in the agent's list, if all of them have a pattern. */
function scoped(tool: string, policy: Policy): Rule[] | undefined {
  const entries = listed(tool, policy);
  return entries.length > 0 && entries.every((rule) => rule.spec !== undefined) ? entries : undefined;
}

async function commandRules(task: string, prompt: string, policy: Policy): Promise<string[]> {
  const shell = (command: string): Access => ({ kind: 'shell', command });
  const entries = scoped('Bash', policy);
  if (!entries) return rulesForCalls('Bash', commandsIn(task, prompt, policy.cwd).map(shell), policy);
  const examples = entries.map(({ spec = '' }) => shell(spec.replace(/[: ]?\*/g, '')));
  const verdicts = await verdictsOn('Bash', examples, { ...policy, scope: undefined });
  return entries.filter((_, index) => verdicts[index]?.decision === 'ask').map((rule) => rule.text);
}

/** The rules that these calls need. With no calls, the agent's own entries for the tool. */
async function rulesForCalls(tool: string, calls: readonly Access[], policy: Policy): Promise<string[]> {
  if (calls.length === 0) return listed(tool, policy).map((rule) => rule.text);
  const verdicts = await verdictsOn(tool, calls.slice(0, MAX_CANDIDATES), policy);
  return verdicts.flatMap((verdict) => (verdict.decision === 'ask' ? verdict.rules : []));
}

function verdictsOn(tool: string, calls: readonly Access[], policy: Policy): Promise<Verdict[]> {
  return Promise.all(calls.map(async (access) => (await deciderFor({ tool, access }))(policy)));
}

/** The commands that the task or the agent's prompt spells out, and the package scripts that the task names. */
function commandsIn(task: string, prompt: string, cwd: string): string[] {
  const words = new Set(task.toLowerCase().match(/[\w:-]+/g));
  const scripts = Object.keys(recordOf(readJsonFile(join(cwd, 'package.json'))?.data.scripts));
  const named = scripts.filter((name) => words.has(name) || words.has(`${name}s`));
  const quoted = [...task.matchAll(/`([^`\n]+)`/g)].map(([, text = '']) => text);
  return [
    ...new Set([
      ...quoted.filter((text) => /^(\.\/|[a-z][\w.-]* )/.test(text)),
      ...(task.match(USUAL_COMMAND) ?? []),
      ...named.map((name) => (name === 'test' ? 'npm test' : `npm run ${name}`)),
      ...(prompt.match(USUAL_COMMAND) ?? []),
    ]),
  ];
}
