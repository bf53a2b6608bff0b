import type { ComponentChildren, JSX } from 'preact';

export function Icon({ name, class: more = '' }: { name: string; class?: string }): JSX.Element {
  const spin = name === 'loading' ? 'codicon-modifier-spin' : '';
  return <span class={`codicon codicon-${name} ${spin} ${more}`} aria-hidden="true" />;
}

interface IconButtonProps {
  icon: string;
  label: string;
  onClick: () => void;
  pressed?: boolean;
  disabled?: boolean;
}

export function IconButton({ icon, label, onClick, pressed, disabled }: IconButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

interface ButtonProps {
  children: ComponentChildren;
  onClick: () => void;
  primary?: boolean;
  disabled?: boolean;
  title?: string;
}

export function Button({ children, onClick, primary, disabled, title }: ButtonProps): JSX.Element {
  // The second click of a double click would land on whatever took the button's place.
  const click = (event: MouseEvent): void => (event.detail > 1 ? undefined : onClick());
  return (
    <button
      type="button"
      class={primary ? 'button primary' : 'button'}
      title={title}
      disabled={disabled}
      onClick={click}
    >
      {children}
    </button>
  );
}

export function Link({ children, onClick, title }: ButtonProps): JSX.Element {
  // VS Code would take a click that reached the body for one on an address.
  const click = (event: MouseEvent): void => {
    event.preventDefault();
    event.stopPropagation();
    onClick();
  };
  return (
    <a href="#" title={title} onClick={click}>
      {children}
    </a>
  );
}

/** Short facts on one line, with dots between them. */
export function Facts({ items }: { items: readonly ComponentChildren[] }): JSX.Element {
  return (
    <div class="facts">
      {items.filter(Boolean).map((item) => (
        <span>{item}</span>
      ))}
    </div>
  );
}

/** Whether a key press belongs to an input method. The key that ends a composition can come with only this code. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/** Takes Ctrl or Cmd with a letter before VS Code does, whenever `handle` gives true. */
export function onShortcut(letter: string, handle: () => boolean): void {
  document.addEventListener('keydown', (event) => {
    // The key code follows the layout, and stays Latin under a Korean or Russian one.
    const pressed =
      (event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey && event.keyCode === letter.charCodeAt(0);
    if (!pressed || !handle()) return;
    event.preventDefault();
    event.stopPropagation();
  });
}
