// What is settled with the user before a run's first request.
import type { Answers } from '../../protocol/prompts.ts';
import { UserError } from '../errors.ts';
import { lacksConsent, wishOf } from '../permissions/mode.ts';
import type { RunScope } from '../scope.ts';
import { type Consents, readConsents, saveConsent } from '../settings/consents.ts';
import { loadSettings } from '../settings/settings.ts';
import { noteTask } from './judge.ts';
import { likelyRules } from './likely-rules.ts';

/** A run that is resumed is not asked its questions again. */
export async function prepareGuard(run: RunScope, task: string, isResumed: boolean): Promise<void> {
  const agent = run.agent();
  const { hooksDisabledBy } = loadSettings(run.workspace);
  if (hooksDisabledBy && agent.hooks.some((hook) => hook.event === 'PreToolUse')) {
    throw new UserError(
      `${agent.name} is guarded by a PreToolUse hook, and disableAllHooks in ${hooksDisabledBy} turns that off. Remove the setting or the hook.`,
    );
  }
  noteTask(run, task);
  if (isResumed) return;
  await requestBypass(run);
  const mode = run.mode();
  const neverAsks = run.isBackground() || (mode === 'dontAsk' && agent.tools !== undefined);
  if (neverAsks && mode !== 'bypassPermissions' && mode !== 'auto') await requestGrants(run, task);
}

async function requestBypass(run: RunScope): Promise<void> {
  const { workspace } = run;
  const agent = run.agent();
  const wish = wishOf(workspace, agent);
  const inherits = run.id !== run.conversationId && !agent.permissionMode;
  if (wish.mode !== 'bypassPermissions' || run.mode() !== 'default' || run.isModeChosen() || inherits) return;
  const warn = (why: string): void =>
    run.record({ type: 'notice', level: 'warning', text: `${agent.name} runs in default mode: ${why}.` });
  const { bypassDisabledBy } = loadSettings(workspace);
  if (bypassDisabledBy) return warn(`${bypassDisabledBy} forbids bypassPermissions`);
  if (wish.hash === undefined || !lacksConsent(workspace, wish)) return;
  const settled = (): Answers['bypass'] | undefined => (lacksConsent(workspace, wish) ? undefined : { allow: true });
  const answer = await run.ask('bypass', { agent: agent.name, file: wish.file }, settled);
  if (answer?.allow) saveConsent(workspace, 'bypass', wish.file ?? wish.hash, wish.hash);
  else warn(`bypassPermissions in ${wish.file ?? 'its definition'} needs your consent`);
}

/** A run that cannot ask later asks once for the rules that it is likely to need. */
async function requestGrants(run: RunScope, task: string): Promise<void> {
  const { name, hash } = run.agent();
  const key = `${run.workspace.root} ${name}`;
  const recall = (): Consents['grants'][string] => {
    const known = readConsents(run.workspace).grants[key];
    return known?.hash === hash ? known : { hash, rules: [], declined: [] };
  };
  const unanswered = (rules: readonly string[]): string[] => {
    const known = recall();
    return rules.filter((rule) => !known.rules.includes(rule) && !known.declined.includes(rule));
  };
  const rules = run.host.interactive ? unanswered(await likelyRules(run, task)) : [];
  const settled = (): Answers['grants'] | undefined =>
    unanswered(rules).length === 0 ? { rules: [], remember: false } : undefined;
  const answer = settled() ?? (await run.ask('grants', { task, rules }, settled));
  const known = recall();
  const granted = [...new Set([...known.rules, ...rules.filter((rule) => answer?.rules.includes(rule))])];
  if (granted.length > 0) run.grant(granted, 'run');
  if (!answer?.remember) return;
  const declined = [...known.declined, ...rules.filter((rule) => !granted.includes(rule))];
  saveConsent(run.workspace, 'grants', key, { hash, rules: granted, declined });
}
