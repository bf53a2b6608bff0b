// The questions that a run asks the user before its first request.
import type { Answers } from '../../protocol/prompts.ts';
import { type Consents, readConsents, saveConsent } from '../config/consents.ts';
import type { RunContext } from '../context/run-context.ts';
import { bypassKey, lacksConsent, requestedMode } from '../permissions/mode.ts';
import { UserError } from '../system/errors.ts';
import { likelyRules } from './likely-rules.ts';

/** A run that is resumed is not asked its questions again. */
export async function askUpFront(context: RunContext, isResumed: boolean): Promise<void> {
  const agent = context.agent();
  const { hooksDisabledBy } = context.config().settings();
  if (hooksDisabledBy && agent.hooks.some((hook) => hook.event === 'PreToolUse')) {
    throw new UserError(
      `${agent.name} is guarded by a PreToolUse hook, and disableAllHooks in ${hooksDisabledBy} turns that off. Remove the setting or the hook.`,
    );
  }
  if (isResumed) return;
  await requestBypass(context);
  const mode = context.mode();
  const neverAsks = context.isBackground() || (mode === 'dontAsk' && agent.tools !== undefined);
  if (neverAsks && mode !== 'bypassPermissions' && mode !== 'auto') await requestGrants(context, context.task());
}

async function requestBypass(context: RunContext): Promise<void> {
  const { workspace } = context;
  const agent = context.agent();
  const requested = requestedMode(context.config(), agent);
  const inherits = context.id !== context.conversationId && !agent.permissionMode;
  if (requested.mode !== 'bypassPermissions' || context.mode() !== 'default' || context.isModeChosen() || inherits)
    return;
  const warn = (why: string): void =>
    context.record({ type: 'notice', level: 'warning', text: `${agent.name} runs in default mode: ${why}.` });
  const { bypassDisabledBy } = context.config().settings();
  if (bypassDisabledBy) return warn(`${bypassDisabledBy} forbids bypassPermissions`);
  const { hash } = requested;
  if (hash === undefined || !lacksConsent(workspace, requested)) return;
  const autoAnswer = (): Answers['bypass'] | undefined =>
    lacksConsent(workspace, requested) ? undefined : { allow: true };
  const answer = await context.ask('bypass', { agent: agent.name, file: requested.file }, autoAnswer);
  if (answer?.allow) saveConsent(workspace, 'bypass', bypassKey(workspace, requested), () => hash);
  else warn(`bypassPermissions in ${requested.file ?? 'its definition'} needs your consent`);
}

/** A run that cannot ask later asks once for the rules that it is likely to need. */
async function requestGrants(context: RunContext, task: string): Promise<void> {
  const { name, hash } = context.agent();
  const key = `${context.workspace.project.name} ${name}`;
  const recall = (): Consents['grants'][string] => {
    const known = readConsents(context.workspace).grants[key];
    return known?.hash === hash ? known : { hash, rules: [], declined: [] };
  };
  const unanswered = (rules: readonly string[]): string[] => {
    const known = recall();
    return rules.filter((rule) => !known.rules.includes(rule) && !known.declined.includes(rule));
  };
  const rules = context.host.interactive ? unanswered(await likelyRules(context, task)) : [];
  const autoAnswer = (): Answers['grants'] | undefined =>
    unanswered(rules).length === 0 ? { rules: [], remember: false } : undefined;
  const answer = autoAnswer() ?? (await context.ask('grants', { task, rules }, autoAnswer));
  const known = recall();
  const granted = [...new Set([...known.rules, ...rules.filter((rule) => answer?.rules.includes(rule))])];
  if (granted.length > 0) context.grant(granted, 'run');
  if (!answer?.remember) return;
  const declined = rules.filter((rule) => !granted.includes(rule));
  saveConsent(context.workspace, 'grants', key, () => {
    const stored = recall();
    return { hash, rules: [...new Set([...stored.rules, ...granted])], declined: [...stored.declined, ...declined] };
  });
}
