import { useSignal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Answer, Answers } from '../../protocol/prompts.ts';
import { isOrchestrated } from '../../protocol/summary.ts';
import type { TitledPrompt } from '../../protocol/views.ts';
import { Button, Link } from '../base/controls.tsx';
import { tell } from '../base/host.ts';
import { Diff } from '../markdown/diff.tsx';
import { unmasked } from '../markdown/diff-lines.ts';
import { shortPath } from '../run/store.ts';
import { Coverage } from './coverage.tsx';
import { TextField } from './fields.tsx';

interface Props {
  prompt: Extract<TitledPrompt, { kind: 'permission' }>;
  answer: (given: Answer) => void;
}

/** The call scrolls, and the choices stay in sight. A command cannot be allowed until its end has been on screen. */
export function Permission({ prompt, answer }: Props): JSX.Element {
  const { id, subject, diff, path, rules, conversation } = prompt;
  const reason = useSignal('');
  const end = useRef<HTMLDivElement>(null);
  const isUnread = useSignal(diff === undefined);
  const isHidden = useSignal(false);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) isUnread.value = false;
      isHidden.value = isUnread.value;
    });
    if (end.current) observer.observe(end.current);
    return () => observer.disconnect();
  }, []);
  const allow = (choice: Answers['permission']['choice']) => () => answer({ kind: 'permission', choice });
  const refuse = (): void => answer({ kind: 'permission', choice: 'refuse', reason: reason.value.trim() || undefined });
  return (
    <>
      {diff !== undefined && (
        <div class="buttons">
          <span class="lead">{unmasked(shortPath(subject))}</span>
          {path && <Link onClick={() => tell({ type: 'openProposal', promptId: id })}>{l10n.t('Open Diff')}</Link>}
        </div>
      )}
      <div class="prompt-body" tabIndex={0}>
        {diff === undefined ? <pre class="verbatim">{unmasked(subject)}</pre> : <Diff patch={diff} />}
        <div ref={end} class="prompt-end" />
      </div>
      {isHidden.value && (
        <Link
          onClick={() => end.current?.parentElement?.scrollBy({ top: 0.8 * end.current.parentElement.clientHeight })}
        >
          {l10n.t('Read to the end to allow it')} ↓
        </Link>
      )}
      <span class="prompt-reason" tabIndex={0}>
        {prompt.reason.replace(`\`${subject}\``, 'This')}
      </span>
      <div class="buttons">
        <Button primary disabled={isUnread.value} onClick={allow('once')}>
          {l10n.t('Allow Once')}
        </Button>
        <Button onClick={refuse}>{l10n.t('Refuse')}</Button>
        <TextField
          label={l10n.t('Reason for refusing')}
          value={reason.value}
          onInput={(text) => (reason.value = text)}
          onEnter={refuse}
        />
      </div>
      {rules.length > 0 && (
        <div class="lasting stack" role="group" aria-label={l10n.t('Allow from now on')}>
          <div class="rules">
            <span class="muted">{l10n.t('Or stop asking about:')}</span>
            {rules.map((rule) => (
              <Coverage rule={rule} subject={subject} />
            ))}
          </div>
          <div class="buttons">
            <Button
              disabled={isUnread.value}
              title={l10n.t('For every agent of "{0}"', conversation.title)}
              onClick={allow('conversation')}
            >
              {isOrchestrated(conversation) ? l10n.t('In This Run') : l10n.t('In This Chat')}
            </Button>
            <Button
              disabled={isUnread.value}
              title={l10n.t('For every agent in this project. Saved in .claude/settings.local.json.')}
              onClick={allow('always')}
            >
              {l10n.t('Always')}
            </Button>
          </div>
        </div>
      )}
    </>
  );
}
