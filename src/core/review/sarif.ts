import { isAbsolute, join, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type * as Sarif from 'sarif';
import type { Finding, Severity } from '../../protocol/findings.ts';
import type { Result } from './result.ts';
import { type Skipped, skippedText } from './source.ts';

const LEVELS: Readonly<Record<Severity, Sarif.Result.level>> = {
  critical: 'error',
  high: 'error',
  medium: 'warning',
  low: 'note',
};

/** A review as a SARIF 2.1.0 log, which code scanning services read. */
export function sarifLog(root: string, { findings, gaps, unchecked }: Result, skipped: readonly Skipped[]): Sarif.Log {
  const notes = (level: Sarif.Notification.level, texts: readonly string[]): Sarif.Notification[] =>
    texts.map((text) => ({ level, message: message(text) }));
  const results = findings.map(({ finding, agent }) => resultFor(finding, agent));
  const rules = [...new Set(findings.map(({ finding }) => ruleOf(finding)))].map((id) => ({ id }));
  const complete = gaps.length === 0;
  const toolExecutionNotifications = [
    ...notes('error', gaps),
    ...notes('warning', unchecked ? [`Not checked: ${unchecked}`] : []),
    ...notes('warning', skipped.map(skippedText)),
  ];
  const run = {
    tool: { driver: { name: 'Deputy', rules } },
    originalUriBaseIds: { SRCROOT: { uri: pathToFileURL(join(root, sep)).href } },
    invocations: [{ executionSuccessful: complete, toolExecutionNotifications }],
    // An empty list would tell the service that every earlier alert is fixed.
    ...((complete || results.length > 0) && { results }),
  };
  return { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
}

function resultFor(finding: Finding, agent: string): Sarif.Result {
  const { file, line, endLine, code, summary, failure_scenario: scenario, severity, suggestion } = finding;
  const artifactLocation = isAbsolute(file)
    ? { uri: pathToFileURL(file).href }
    : { uri: file.split('/').map(encodeURIComponent).join('/'), uriBaseId: 'SRCROOT' };
  const region = line === undefined ? undefined : { startLine: line, endLine: endLine ?? line };
  // A region of whole lines leaves out the last line break, which a deletion must take too.
  const deletedRegion =
    region && suggestion === '' ? { ...region, startColumn: 1, endLine: region.endLine + 1, endColumn: 1 } : region;
  const replacement = deletedRegion &&
    suggestion !== undefined && { deletedRegion, insertedContent: { text: suggestion } };
  const snippet = code === undefined ? undefined : { text: code };
  return {
    ruleId: ruleOf(finding),
    level: LEVELS[severity],
    message: message(scenario ? `${summary}\n\n${scenario}` : summary),
    locations: [{ physicalLocation: { artifactLocation, region: region && { ...region, snippet } } }],
    ...(replacement ? { fixes: [{ artifactChanges: [{ artifactLocation, replacements: [replacement] }] }] } : {}),
    properties: { severity, agent },
  };
}

function ruleOf(finding: Finding): string {
  return finding.category || 'review';
}

/** In a SARIF message, `[label](target)` is a link. */
function message(text: string): Sarif.Message {
  return { text: text.replaceAll('](', '\\](') };
}
