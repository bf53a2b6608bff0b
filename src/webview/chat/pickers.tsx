import { computed, effect, signal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import type { PermissionMode } from '../../protocol/choices.ts';
import type { CallOf, Choices } from '../../protocol/views.ts';
import { Icon } from '../base/controls.tsx';
import { ask, stored } from '../base/host.ts';
import { run, runId, shown } from '../run/store.ts';
import { modelLabel } from '../run/wording.ts';

/** For the next new chat. */
export const choices = stored<Choices>('choices', {});
const defaults = signal<Choices>({});
const agent = computed(
  () => (run.value ? (run.value.asAgent || run.value.kind === 'agent') && run.value.agent : choices.value.agent) || '',
);

const current = computed(() => {
  const { model, mode } = run.value ?? choices.value;
  return {
    agent: agent.value,
    model: model || (defaults.value.model ?? ''),
    mode: mode ?? defaults.value.mode ?? 'default',
  };
});

effect(() => {
  const asked = agent.value;
  if (!shown.value?.root) return;
  void ask({ type: 'defaults', agent: asked }).then((result) => {
    if (agent.peek() === asked) defaults.value = result?.value ?? {};
  });
});

// A mode holds for one chat, so that Bypass never carries over unnoticed.
effect(() => {
  if (runId.value) choices.value = { ...choices.peek(), mode: undefined };
});

export function Pickers(): JSX.Element {
  const { model, mode } = current.value;
  const name = agent.value || 'main';
  return (
    <>
      <Picker what="agent" label={l10n.t('Agent: {0}', name)} text={name} />
      <Picker what="model" label={l10n.t('Model: {0}', model)} text={modelLabel(model)} />
      <Picker
        what="mode"
        label={l10n.t('Permissions: {0}', modeLabel(mode))}
        text={modeLabel(mode)}
        risky={mode === 'bypassPermissions'}
      />
      <WorktreeSwitch />
    </>
  );
}

/** A conversation stays where it began, and an agent's own file can demand a worktree. */
function WorktreeSwitch(): JSX.Element | undefined {
  const isFixed = Boolean(run.value ?? defaults.value.isolation);
  const isOn = Boolean(run.value ? run.value.worktreeOf : (defaults.value.isolation ?? choices.value.isolation));
  if (isFixed && !isOn) return undefined;
  const toggle = (): void => {
    if (!isFixed) choices.value = { ...choices.value, isolation: isOn ? undefined : 'worktree' };
  };
  const hint = isOn
    ? l10n.t('Works in a worktree. Your files stay as they are until you apply the changes.')
    : l10n.t('Work in a worktree, and leave your files as they are');
  return (
    <button
      type="button"
      class="picker worktree"
      role="switch"
      title={hint}
      aria-label={l10n.t('Worktree')}
      aria-checked={isOn}
      aria-disabled={isFixed}
      onClick={toggle}
    >
      <Icon name="git-branch" />
      <span>{l10n.t('Worktree')}</span>
    </button>
  );
}

function Picker({
  what,
  label,
  text,
  risky,
}: {
  what: CallOf<'pick'>['what'];
  label: string;
  text: string;
  risky?: boolean;
}): JSX.Element {
  const pick = async (): Promise<void> => {
    const picked = (await ask({ type: 'pick', what, choices: current.value }))?.value;
    // Another agent brings its own model.
    if (picked && !runId.value)
      choices.value = { ...choices.value, ...(what === 'agent' && { model: undefined }), ...picked };
    document.querySelector('textarea')?.focus();
  };
  return (
    <button
      type="button"
      class="picker"
      title={label}
      aria-label={label}
      aria-haspopup="listbox"
      onClick={() => void pick()}
    >
      {risky && <Icon name="warning" class="status-partial" />}
      <span class="clipped">{text}</span>
      <Icon name="chevron-down" class="twistie" />
    </button>
  );
}

function modeLabel(mode: PermissionMode): string {
  return {
    default: l10n.t('Ask First'),
    acceptEdits: l10n.t('Accept Edits'),
    plan: l10n.t('Plan'),
    auto: l10n.t('Auto'),
    dontAsk: l10n.t('Never Ask'),
    bypassPermissions: l10n.t('Bypass'),
  }[mode];
}
