// What the front ends use to start a review and follow its findings.
export { type Changes } from './changes.ts';
export { lineTracker, type TrackedSpan } from './compare.ts';
export { followUp, type Located } from './follow-up.ts';
export { linesOf, type Span } from './lines.ts';
export { DEFAULT_REVIEWER, prepareReview, type Target } from './prepare.ts';
export {
  addFindings,
  isSpent,
  type Note,
  newRecord,
  type ReviewedFile,
  type ReviewRecord,
  readRecord,
  saveRecord,
  spanOf,
  suggestionOf,
  supersededNotes,
} from './record.ts';
export { openRepository } from './repository.ts';
export { type Resolution, readResolutions, recordResolution } from './resolutions.ts';
export { gapOf, type Result, resultOf } from './result.ts';
export { sarifLog } from './sarif.ts';
export { presentText, type Skipped, skippedText } from './source.ts';
