// Completion and hover in settings files come from the JSON schema.
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { checkSettingsText } from '../core/authoring/index.ts';
import type { Kind, Lens, Source } from './kind.ts';
import { commandsFor, entriesOf } from './lenses.ts';

export const settingsFile: Kind = { check: checkSettingsText, lenses };

function lenses(source: Source): Lens[] {
  const tree = parseTree(source.document.getText());
  return entriesOf(source).flatMap((entry) => {
    const { name, file } = entry;
    const property = tree && findNodeAtLocation(tree, ['namedSubagents', name])?.parent;
    const convert = { title: 'Convert to Agent File', command: 'deputy.convertAgent', arguments: [{ name, file }] };
    return property ? [...commandsFor(entry), convert].map((command) => ({ offset: property.offset, command })) : [];
  });
}
