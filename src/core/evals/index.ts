// What the front ends use to find, check, run and save test cases.
export type { AttemptResult } from './attempt.ts';
export { type CaseEntry, caseFolders, checkCaseText, readCase, type TestCase } from './cases.ts';
export { kindOfFile } from './format.ts';
export { improvementPlan, routingCases, routingQuestion, withDescription } from './improve.ts';
export {
  attemptsIn,
  featuresOfSuite,
  type Plan,
  planSuite,
  type SuiteOptions,
  selectCases,
  soundCases,
} from './plan.ts';
export { SUITE_FOLDER } from './reader.ts';
export { attemptResultIn, type CaseReport, type Report, reportOf } from './report.ts';
export { draftCase, faultOfCaseName, saveCase, saveRoutingCase } from './save.ts';
export { isResumable, startSuite, suiteTitle } from './start.ts';
export { termsAt } from './terms.ts';
export { failureText, reportJson, reportJUnit, reportPage, reportText, verdictText } from './text.ts';
