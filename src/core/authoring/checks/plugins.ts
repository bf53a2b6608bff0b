// Checks of a plugin's manifest and of its file of hooks.

import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { parseTree } from 'jsonc-parser';
import type { Entry } from '../../config/agents/read/entry.ts';
import { spanOfWord } from '../../config/agents/read/entry.ts';
import { readHooks } from '../../config/agents/read/extensions.ts';
import { invalidJson, jsonEntries } from '../../config/agents/read/json-entries.ts';
import type { Config } from '../../config/config.ts';
import { MANIFEST_FIELDS } from '../../config/plugin-fields.ts';
import { MANIFEST, ofPlugin, type Plugin, pluginAt, resolvePart } from '../../config/plugins.ts';
import { guess, type Problem, problem } from '../../config/problem.ts';
import { unsupportedParts } from '../../config/unsupported.ts';
import { parseJsonFile } from '../../system/json.ts';
import { isInside } from '../../system/paths.ts';
import { didYouMean, nearest } from '../../system/spelling.ts';
import { isRecord } from '../../system/values.ts';
import { isPartHolder } from './context.ts';
import { checkHooks } from './hooks.ts';
import { problemAt } from './names.ts';
import { checkServer } from './references.ts';

const TOP = { start: 0, end: 1 };

export function isPluginFile(file: string): boolean {
  const root = dirname(dirname(file));
  const isHooks = file === resolve(root, 'hooks', 'hooks.json') && basename(root) !== '.claude' && isPartHolder(root);
  return isHooks || file.endsWith(MANIFEST);
}

export function checkPluginText(config: Config, file: string, text: string): Problem[] {
  const json = parseJsonFile(file, text.replace(/^\uFEFF/, ' '));
  if (json.problem) return [invalidJson(text, json.problem)];
  const entries = jsonEntries(text, parseTree(json.text, [], { allowTrailingComma: true }));
  const plugin = pluginAt(config.workspace, dirname(dirname(file)));
  const inline = entries.filter((entry) => entry.key === 'hooks' && isRecord(entry.read().value));
  const problems = inline.flatMap((outer) => {
    const entry = jsonEntries(text, outer.node).find(({ key }) => key === 'hooks') ?? outer;
    const found: Problem[] = [];
    const hooks = readHooks(entry, file, found).map((hook) => ofPlugin(hook, plugin));
    return [...found, ...checkHooks(text, entry, hooks, config)];
  });
  if (file.endsWith(MANIFEST)) problems.push(...checkManifest(config, { ...plugin, declarations: [json] }, entries));
  else if (inline.length === 0 && entries.some(({ key }) => key !== 'description')) {
    problems.push(problem('warning', 'deputy-only', TOP, 'Claude Code reads these events only under a `hooks` key.'));
  }
  return problems.sort((a, b) => a.start - b.start);
}

function checkManifest(config: Config, plugin: Plugin, entries: readonly Entry[]): Problem[] {
  const entryAt = (key: unknown): Entry | undefined => entries.find((entry) => entry.key === key);
  return [
    ...MANIFEST_FIELDS.filter(({ name, required }) => required && !entryAt(name)).map(({ name }) =>
      problem('warning', 'missing-field', TOP, `Claude Code loads a plugin only if it has a \`${name}\`.`),
    ),
    ...entries.flatMap((entry) => checkEntry(config, plugin, entry)),
    ...unsupportedParts(plugin).map(({ path, message }) =>
      problem('info', 'claude-code-only', entryAt(path[0])?.keySpan ?? TOP, message),
    ),
  ];
}

function checkEntry(config: Config, { root }: Plugin, entry: Entry): Problem[] {
  const { key, keySpan, valueSpan } = entry;
  const field = MANIFEST_FIELDS.find(({ name }) => name === key);
  if (!field) {
    const meant = nearest(
      key,
      MANIFEST_FIELDS.map(({ name }) => name),
    );
    const message = `\`${key}\` is not a field of a manifest, so it is ignored.${didYouMean(meant)}`;
    return meant ? [problem('warning', 'unknown-field', keySpan, message, guess(keySpan, meant))] : [];
  }
  const { value } = entry.read();
  const severity = field.required || field.limit ? 'error' : 'warning';
  if (!field.schema.safeParse(value).success) {
    return [problem(severity, 'invalid-value', valueSpan, `\`${key}\` must be ${field.expects}.`)];
  }
  return (field.holdsPaths ? [value].flat() : []).flatMap((item) => {
    if (typeof item !== 'string') {
      const servers = key === 'mcpServers' && isRecord(item) ? Object.entries(item) : [];
      return servers
        .flatMap(([name, inline]) => checkServer({ name, inline }, config))
        .map((reference) => problemAt(reference, spanOfWord(entry, reference.word)));
    }
    const [path, span] = [resolvePart(root, item), spanOfWord(entry, item)];
    if (!isInside(root, path)) return problem(severity, 'plugin-path', span, `${item} lies outside the plugin.`);
    if (!existsSync(path)) return problem(severity, 'plugin-path', span, `${item} does not exist in the plugin.`);
    if (item.startsWith('./')) return [];
    return problem('warning', 'deputy-only', span, 'Claude Code takes only paths that start with `./`.');
  });
}
