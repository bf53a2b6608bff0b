// The walkthrough ticks a step once its work has been done, and not when a command for it merely began.
// VS Code listens for this only after its Welcome page has been open in the window.

import * as vscode from 'vscode';
import type { Services } from '../services.ts';

export function tickStep(step: 'modelIsSetUp' | 'hasReviewed' | 'hasStartedAgent' | 'hasWrittenAgent'): void {
  void vscode.commands.executeCommand('setContext', `deputy.${step}`, true);
}

export function followWalkthrough(services: Services): void {
  services.onEngine((engine) =>
    engine.subscribe((update) => {
      if (update.type !== 'event' || update.event.type !== 'outcome' || update.event.status !== 'completed') return;
      if (update.summary.findings) tickStep('hasReviewed');
      if (update.summary.direct) tickStep('hasStartedAgent');
    }),
  );
}
