import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { layOut, STEP_GAP } from '../../../src/webview/workflow/layout.ts';

/** Steps that need any of the earlier ones, listed last first. */
const workflows = fc
  .array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 12 })
  .map((all) =>
    all
      .map((picks, index) => ({ id: `s${index}`, needs: index ? picks.map((pick) => `s${pick % index}`) : [] }))
      .toReversed(),
  );

test('at any width, the lines lead from each step to exactly those that need it, and touch no other', async () => {
  await fc.assert(
    fc.property(workflows, fc.integer({ min: 200, max: 1400 }), (steps, width) => {
      const rows = layOut(steps, width);
      const withEarlier = (id: string): string[] => [
        id,
        ...steps.find((each) => each.id === id)!.needs.flatMap(withEarlier),
      ];
      let above = new Map<string, number>();
      for (const { steps: row, stepWidth, arriving, passing } of rows) {
        const left = (width - row.length * (stepWidth + STEP_GAP) + STEP_GAP) / 2;
        const centres = new Map(
          row.map(({ id }, place) => [id, left + place * (stepWidth + STEP_GAP) + stepWidth / 2]),
        );
        expect(left).toBeGreaterThan(-0.01);
        for (const { source, from } of arriving) expect(from).toBeCloseTo(above.get(source)!);
        for (const { to } of passing) expect((to >= 0 && to < left) || (to > width - left && to <= width)).toBe(true);
        expect(new Set(passing.map(({ to }) => to)).size).toBe(passing.length);
        for (const { id, needs } of row) {
          const drawn = arriving.filter(({ to }) => Math.abs(to - centres.get(id)!) < 0.01).map(({ source }) => source);
          expect(new Set(drawn.flatMap(withEarlier))).toEqual(new Set(needs.flatMap(withEarlier)));
        }
        above = new Map([...centres, ...passing.map(({ source, to }) => [source, to] as const)]);
      }
      expect(rows.flatMap((row) => row.steps)).toHaveLength(steps.length);
    }),
    { seed: 5, numRuns: 200 },
  );
});
