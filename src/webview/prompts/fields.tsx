import type { ComponentChildren, JSX } from 'preact';
import type { Answer, Asks, PromptKind } from '../../protocol/prompts.ts';
import { isComposing } from '../base/controls.tsx';

export interface PromptProps<Kind extends PromptKind> {
  ask: Asks[Kind];
  answer: (given: Answer) => void;
}

interface TickProps {
  /** Makes it one of a group of which only one can be chosen. */
  group?: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ComponentChildren;
}

export function Tick({ group, checked, onChange, children }: TickProps): JSX.Element {
  const shared = {
    checked,
    onChange: (event: { currentTarget: HTMLInputElement }) => onChange(event.currentTarget.checked),
  };
  return (
    <label class="tick">
      {group ? <input type="radio" name={group} {...shared} /> : <input type="checkbox" {...shared} />}
      <span>{children}</span>
    </label>
  );
}

interface TextFieldProps {
  label: string;
  value: string;
  onInput: (value: string) => void;
  onEnter: () => void;
}

export function TextField({ label, value, onInput, onEnter }: TextFieldProps): JSX.Element {
  return (
    <input
      type="text"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => onInput(event.currentTarget.value)}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' || isComposing(event)) return;
        // The focus moves on to the message box, which would otherwise get the line break.
        event.preventDefault();
        onEnter();
      }}
    />
  );
}

export function withTick(ticked: readonly string[], item: string, checked: boolean): string[] {
  return checked ? [...ticked, item] : ticked.filter((other) => other !== item);
}
