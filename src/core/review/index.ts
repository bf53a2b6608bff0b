// What the front ends use to start a review and follow its findings.
export { rememberDismissal } from '../tools/findings/dismissed.ts';
export { linesOf, type Span } from '../tools/findings/lines.ts';
export { type Changes } from './changes.ts';
export { configFrom } from './config-from.ts';
export { rememberReview } from './earlier.ts';
export { followUp, type Located } from './follow-up.ts';
export { NothingToReview, type Target } from './gather.ts';
export { annotationsOf, summaryOf } from './github.ts';
export { type Diagnostic } from './pointers.ts';
export { prepareReview, type Review, type ReviewRequest } from './prepare.ts';
export {
  addFindings,
  changeRecord,
  isSpent,
  keyOf,
  type Note,
  newRecord,
  notesOf,
  type ReviewedFile,
  type ReviewRecord,
  readRecord,
  spanOf,
  suggestionOf,
  supersededNotes,
} from './record.ts';
export { openRepository } from './repository.ts';
export { type Resolution, readResolutions, recordResolution } from './resolutions.ts';
export { FINDER, type Result, resultOf } from './result.ts';
export { REVIEW_RULES } from './rules.ts';
export { sarifLog } from './sarif.ts';
export { presentText, type Skipped, skippedText } from './source.ts';
export { isMostlySame, lineTracker, type TrackedSpan } from './track.ts';
