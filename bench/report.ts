/** How often each measurement is repeated, after one run that warms the caches and is left out. */
export const REPEATS = Number(process.env.BENCH_REPEATS ?? 5);

export function isChosen(row: string): boolean {
  return new RegExp(process.env.BENCH_ROWS ?? '').test(row);
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

/** Takes each measurement in turn, again and again, so that a busy moment falls on all alike. */
export async function inTurn<Result>(measurements: readonly (() => Promise<Result>)[]): Promise<Result[][]> {
  const results = measurements.map((): Result[] => []);
  for (let round = 0; round <= REPEATS; round++) {
    for (const [index, measure] of measurements.entries()) {
      const result = await measure();
      if (round > 0) results[index]?.push(result);
    }
  }
  return results;
}

export function figure(value: number, unit = ''): string {
  const digits = value < 100 && !Number.isInteger(value) ? 1 : 0;
  const number = value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return unit === '%' ? `${number}%` : `${number} ${unit}`.trim();
}

export function table(heading: readonly string[], rows: readonly (readonly string[])[]): string {
  return [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export interface Growth {
  readonly things: string;
  readonly usual: number;
  /** Sets up that many things, and gives the measurements to take on them, each in milliseconds. */
  prepare(size: number): Promise<Record<string, () => Promise<number>>>;
}

export async function growthTable(growths: readonly Growth[], cleanUp: () => unknown): Promise<string> {
  const rows: string[][] = [];
  for (const growth of growths) {
    const sizes = `${figure(growth.usual)} and ${figure(growth.usual * 10)} ${growth.things}`;
    if (!isChosen(sizes)) continue;
    console.error(sizes);
    const setUps = [await growth.prepare(growth.usual), await growth.prepare(growth.usual * 10)];
    for (const label of Object.keys(setUps[0] ?? {})) {
      const results = await inTurn(setUps.flatMap((measurements) => measurements[label] ?? []));
      const [usual = Number.NaN, large = Number.NaN] = results.map(median);
      rows.push([sizes, label, figure(usual, 'ms'), figure(large, 'ms'), `${(large / usual).toFixed(1)}×`]);
    }
    await cleanUp();
  }
  return table(['Sizes', 'Work', 'Usual', 'Ten times', 'Growth'], rows);
}
