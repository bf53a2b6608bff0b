import type { JSX } from 'preact';
import { lastSteps, type StepProgress } from '../../protocol/progress.ts';
import { Markdown } from '../markdown/markdown.tsx';
import { Verbatim } from '../run/disclosure.tsx';

/** A command's output is no Markdown. Among several steps' results it is fenced already. */
export function ResultText({ text, steps }: { text: string; steps: readonly StepProgress[] }): JSX.Element {
  const [only, other] = lastSteps(steps).filter(({ status }) => status === 'completed' || status === 'partial');
  return only?.isCommand && !other ? <Verbatim text={text} /> : <Markdown text={text} />;
}
