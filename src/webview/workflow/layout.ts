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
const WIDEST_STEP = 520;
const LANE = 10;

export function layOut<Step extends Node>(steps: readonly Step[], width: number): { rows: Row<Step>[]; inset: number } {
  const needs = directNeeds(steps);
  const rows = inRows(steps, Math.max(1, Math.floor(width / (NARROWEST_STEP + STEP_GAP))));
  const rowOf = new Map(rows.flatMap((row, index) => row.map(({ id }) => [id, index] as const)));
  const lanes = lanesOf(rowOf, needs);
  const count = Math.max(0, ...lanes.map(({ lane }) => lane + 1));
  const inset = Math.min(count * LANE, width / 5);
  const room = width - inset;

  const widthIn = (row: readonly Step[]): number => Math.min(WIDEST_STEP, (room + STEP_GAP) / row.length - STEP_GAP);
  const centreOf = (row: readonly Step[], place: number): number =>
    inset + room / 2 + (place - (row.length - 1) / 2) * (widthIn(row) + STEP_GAP);
  const widest = Math.max(...rows.map((row) => row.length * (widthIn(row) + STEP_GAP) - STEP_GAP));
  const laneX = (lane: number): number => (room - widest) / 2 + inset - ((lane + 0.8) * inset) / count;

  let above = new Map<string, number>();
  return {
    inset,
    rows: rows.map((row, index) => {
      const passing = lanes
        .filter(({ first, last }) => first <= index && index <= last)
        .map(({ source, lane }) => ({ source, from: laneX(lane), to: laneX(lane) }));
      const ends = [
        ...passing,
        ...row.flatMap(({ id }, place) =>
          (needs.get(id) ?? []).map((source) => ({ source, to: centreOf(row, place) })),
        ),
      ];
      const arriving = ends.map(({ source, to }) => ({ source, from: above.get(source) ?? to, to }));
      above = new Map([
        ...passing.map(({ source, to }) => [source, to] as const),
        ...row.map(({ id }, place) => [id, centreOf(row, place)] as const),
      ]);
      return { steps: row, stepWidth: widthIn(row), arriving, passing };
    }),
  };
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

/** For each step that is needed further down than the next row: the rows that its line passes, and a free lane. */
function lanesOf(
  rowOf: ReadonlyMap<string, number>,
  needs: ReadonlyMap<string, readonly string[]>,
): { source: string; first: number; last: number; lane: number }[] {
  const takenUntil: number[] = [];
  return [...rowOf].flatMap(([source, row]) => {
    const last = Math.max(...[...rowOf].map(([id, at]) => (needs.get(id)?.includes(source) ? at - 1 : -1)));
    if (last <= row) return [];
    const free = takenUntil.findIndex((until) => until < row);
    const lane = free < 0 ? takenUntil.length : free;
    takenUntil[lane] = last;
    return { source, first: row + 1, last, lane };
  });
}
