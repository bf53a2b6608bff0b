/** An agent's file with a proposed description. The query is the id of the run that proposed it. */
export const DESCRIPTION_SCHEME = 'deputy-description';

/** A suite's report. The query is the id of its run. */
export const REPORT_SCHEME = 'deputy-report';

/** A failure's context value is this and the attempt's id, so that its button still works after a reload. */
export const ATTEMPT_CONTEXT = 'deputy.attempt:';
