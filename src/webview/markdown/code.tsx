import { signal, useSignal } from '@preact/signals';
import * as l10n from '@vscode/l10n';
import type { HLJSApi } from 'highlight.js';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { IconButton } from '../base/controls.tsx';

/** Longer code is shown plain, since colouring it would make the page stutter. */
const MAX_COLOURED = 30_000;
const highlighter = signal<HLJSApi>();

export function Code({ text, language = '' }: { text: string; language?: string }): JSX.Element {
  const copied = useSignal(false);
  const hljs = highlighter.value;
  const html = useMemo(() => {
    if (!language || text.length > MAX_COLOURED) return undefined;
    if (!hljs) void import('highlight.js/lib/common').then((module) => (highlighter.value = module.default));
    // highlight.js escapes the text, and adds nothing but spans.
    return hljs?.getLanguage(language) ? hljs.highlight(text, { language }).value : undefined;
  }, [text, language, hljs]);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    copied.value = true;
    setTimeout(() => (copied.value = false), 1500);
  };
  return (
    <div class="code">
      <pre tabIndex={0}>
        {html === undefined ? <code>{text}</code> : <code dangerouslySetInnerHTML={{ __html: html }} />}
      </pre>
      <IconButton icon={copied.value ? 'check' : 'copy'} label={l10n.t('Copy')} onClick={() => void copy()} />
    </div>
  );
}
