import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { Icon } from '../base/controls.tsx';
import { toggled } from './store.ts';

/** True inside the row that a search has found, which hides nothing. */
export const Revealed = createContext(false);

interface Props {
  id: string;
  summary: ComponentChildren;
  /** Called only when open, so that closed rows cost next to nothing. */
  children: () => ComponentChildren;
  startsOpen?: boolean;
}

export function Disclosure({ id, summary, children, startsOpen = false }: Props): JSX.Element {
  const open = useContext(Revealed) || (toggled.value.get(id) ?? startsOpen);
  const toggle = (): void => {
    toggled.value = new Map(toggled.value).set(id, !open);
  };
  return (
    <div class="disclosure">
      <button type="button" class="summary" aria-expanded={open} onClick={toggle}>
        {summary}
        <Icon name={open ? 'chevron-down' : 'chevron-right'} class="twistie" />
      </button>
      {open && <div class="disclosed">{children()}</div>}
    </div>
  );
}

/** Text exactly as it is, in a box that scrolls when it is long. */
export function Verbatim({ text }: { text: string }): JSX.Element {
  return (
    <pre class="verbatim" tabIndex={0}>
      {text}
    </pre>
  );
}
