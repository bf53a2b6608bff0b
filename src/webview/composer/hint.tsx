import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Suggestion } from '../../protocol/views.ts';
import { ask } from '../base/host.ts';
import { text } from './draft.ts';

/** What the command at the start of the message takes, while its arguments are typed. */
export function CommandHint(): JSX.Element | null {
  const name = /^\/([^\s/]+)\s/.exec(text.value)?.[1];
  const [known, setKnown] = useState<readonly Suggestion[]>([]);
  useEffect(() => {
    if (name)
      void ask({ type: 'suggest', source: 'commands', query: name }).then((found) => setKnown(found?.value ?? []));
  }, [name]);
  const command =
    known.find(({ label }) => label === `/${name}`) ?? known.find(({ label }) => label.endsWith(`:${name}`));
  if (!name || !command?.hint) return null;
  return (
    <div class="command-hint" title={command.detail}>
      {command.label} {command.hint}
    </div>
  );
}
