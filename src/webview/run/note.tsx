import type { JSX } from 'preact';
import { Icon } from '../base/controls.tsx';
import { Disclosure, Verbatim } from './disclosure.tsx';
import type { Note } from './wording.ts';

export function NoteLine({ id, note: { icon, text, more, warning } }: { id: string; note: Note }): JSX.Element {
  const line = (
    <span class={warning ? 'note warning' : 'note'}>
      <Icon name={icon} />
      <span>{text}</span>
    </span>
  );
  if (more === undefined) return line;
  return (
    <Disclosure id={id} summary={line}>
      {() => <Verbatim text={more} />}
    </Disclosure>
  );
}
