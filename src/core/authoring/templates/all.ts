import codeReviewer from './code-reviewer.md';
import dbReader from './db-reader.md';
import debuggerAgent from './debugger.md';
import gitSummary from './git-summary.md';
import migrationValidator from './migration-validator.md';
import orchestrator from './orchestrator.md';
import researcher from './researcher.md';
import securityAuditor from './security-auditor.md';
import testWriter from './test-writer.md';
import tester from './tester.md';
import verifier from './verifier.md';

/** The agent files that New Agent starts from, in the order that it offers them. */
export const TEMPLATES: readonly string[] = [
  codeReviewer,
  researcher,
  testWriter,
  tester,
  securityAuditor,
  debuggerAgent,
  gitSummary,
  dbReader,
  migrationValidator,
  verifier,
  orchestrator,
];
