// Runs Deputy on real servers: first with scripted weights, and then, unless `--scripted` is given, with a real model.
import { execa } from 'execa';
import { fetchServers, fetchWeights } from '../test/local/downloads.ts';

await fetchServers();
const runs = [await execa('vitest', ['run', '--mode', 'servers'], { stdio: 'inherit', reject: false })];
if (!process.argv.includes('--scripted')) {
  await fetchWeights();
  runs.push(await execa('playwright', ['test', '--config', 'test/local'], { stdio: 'inherit', reject: false }));
}
if (runs.some(({ failed }) => failed)) process.exitCode = 1;
