// All that loads at start-up. Each feature registers its commands and views here and imports the rest when used.
import type * as vscode from 'vscode';
import { register as agents } from './agents/register.ts';
import { register as chat } from './chat/register.ts';
import { register as evals } from './evals/register.ts';
import { register as review } from './review/register.ts';
import { register as runs } from './runs/register.ts';
import { register as setup } from './setup/register.ts';
import { WindowServices } from './setup/window-services.ts';
import { register as workflows } from './workflows/register.ts';
import { register as worktrees } from './worktrees/register.ts';

const FEATURES = [setup, chat, agents, review, runs, worktrees, workflows, evals];

let services: WindowServices | undefined;

export function activate(context: vscode.ExtensionContext): void {
  services = new WindowServices(context);
  for (const register of FEATURES) register(services);
}

export async function deactivate(): Promise<void> {
  await services?.close();
}
