// Where the steps and the lines between them go. Steps stand in rows, each below all that it needs. A line that
// passes a row runs in a lane at the side, so that it never seems to touch a step on its way.

interface Node {
  readonly id: string;
  readonly needs: readonly string[];
}

export interface Line {
  /** The step whose result it carries. */
  readonly source: string;
  readonly from: number;
  readonly to: number;
}

export interface Row<Step> {
  readonly steps: readonly Step[];
  readonly stepWidth: number;
  /** The lines in the gap above the row, and those that pass beside it. Positions are pixels from the left. */
  readonly arriving: readonly Line[];
  readonly passing: readonly Line[];
}

export const STEP_GAP = 16;
const NARROWEST_STEP = 250;
const WIDEST_STEP = 480;
const NARROW_LANE = 10;
const WIDE_LANE = 32;

export function layOut<Step extends Node>(steps: readonly Step[], width: number): Row<Step>[] {
  const needs = directNeeds(steps);
  const rows = inRows(steps, Math.max(1, Math.floor(width / (NARROWEST_STEP + STEP_GAP))));
  const passers = rows.map((_row, index) => {
    const wanted = new Set(rows.slice(index + 1).flatMap((row) => row.flatMap(({ id }) => needs.get(id) ?? [])));
    return rows.slice(0, index).flatMap((row) => row.flatMap(({ id }) => (wanted.has(id) ? id : [])));
  });
  const middle = width / 2;
  const room = width - 2 * Math.min(Math.max(0, ...passers.map(({ length }) => length)) * NARROW_LANE, width / 8);

  let above = new Map<string, number>();
  return rows.map((row, index) => {
    const pitch = Math.min(WIDEST_STEP + STEP_GAP, (room + STEP_GAP) / row.length);
    const half = (row.length * pitch - STEP_GAP) / 2;
    const centres = row.map(({ id }, place) => ({ id, to: middle + (place - (row.length - 1) / 2) * pitch }));
    // A line stays on its side, and keeps its order among the lines there.
    const passing = [-1, 1].flatMap((side) => {
      const outward = (id: string): number => side * ((above.get(id) ?? middle) - middle - 1);
      const sources = (passers[index] ?? []).filter((id) => outward(id) > 0 || (side < 0 && outward(id) === 0));
      const lane = Math.min(WIDE_LANE, (middle - half - 1) / sources.length);
      return sources
        .sort((a, b) => outward(a) - outward(b))
        .map((source, place) => ({ source, to: middle + side * (half + (place + 1) * lane) }));
    });
    const ends = [
      ...passing,
      ...centres.flatMap(({ id, to }) => (needs.get(id) ?? []).map((source) => ({ source, to }))),
    ];
    const arriving = ends.map(({ source, to }) => ({ source, from: above.get(source) ?? to, to }));
    above = new Map([
      ...passing.map(({ source, to }) => [source, to] as const),
      ...centres.map(({ id, to }) => [id, to] as const),
    ]);
    return {
      steps: row,
      stepWidth: pitch - STEP_GAP,
      arriving,
      passing: passing.map((line) => ({ ...line, from: line.to })),
    };
  });
}

/** Leaves out a need that another need already implies. */
function directNeeds(steps: readonly Node[]): Map<string, string[]> {
  const declared = new Map(steps.map(({ id, needs }) => [id, needs]));
  return new Map(
    steps.map(({ id, needs }) => {
      const implied = new Set(needs.flatMap((need) => declared.get(need) ?? []));
      for (const each of implied) for (const further of declared.get(each) ?? []) implied.add(further);
      return [id, needs.filter((need) => !implied.has(need))];
    }),
  );
}

function inRows<Step extends Node>(steps: readonly Step[], perRow: number): Step[][] {
  const rows: Step[][] = [];
  const placed = new Set<string>();
  for (;;) {
    const above = rows.at(-1) ?? [];
    const under = ({ needs }: Step): number => above.findIndex(({ id }) => needs.includes(id));
    const row = steps
      .filter(({ id, needs }) => !placed.has(id) && needs.every((need) => placed.has(need)))
      .slice(0, perRow)
      .sort((a, b) => under(a) - under(b));
    if (row.length === 0) return rows;
    for (const { id } of row) placed.add(id);
    rows.push(row);
  }
}
