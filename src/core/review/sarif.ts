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
export function sarifLog(root: string, { findings, answers, gaps }: Result, skipped: readonly Skipped[]): Sarif.Log {
  const notes = (level: Sarif.Notification.level, texts: readonly string[]): Sarif.Notification[] =>
    texts.map((text) => ({ level, message: message(text) }));
  const results = findings.map(({ finding, run }) => resultFor(finding, run.agent));
  const rules = [...new Set(findings.map(({ finding }) => ruleOf(finding)))].map((id) => ({ id }));
  const complete = answers.length + gaps.length === 0;
  const toolExecutionNotifications = [
    ...notes('error', gaps),
    ...notes(
      'error',
      answers.map((summary) => `${summary.agent} answered in prose: ${summary.result}`),
    ),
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
  const { file, line, endLine, summary, failure_scenario: scenario, severity, suggestion } = finding;
  const artifactLocation = isAbsolute(file)
    ? { uri: pathToFileURL(file).href }
    : { uri: file.split('/').map(encodeURIComponent).join('/'), uriBaseId: 'SRCROOT' };
  const region = line === undefined ? undefined : { startLine: line, endLine: endLine ?? line };
  const replacement = region &&
    suggestion !== undefined && { deletedRegion: region, insertedContent: { text: suggestion } };
  return {
    ruleId: ruleOf(finding),
    level: LEVELS[severity],
    message: message(scenario ? `${summary}\n\n${scenario}` : summary),
    locations: [{ physicalLocation: { artifactLocation, region } }],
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
