import * as vscode from 'vscode';
import type { SuiteOptions } from '../../core/evals/index.ts';
import { answered } from '../setup/answered.ts';

let lastModels = 'haiku, sonnet';

export async function chooseComparison(): Promise<SuiteOptions> {
  const title = vscode.l10n.t('Compare');
  const ask = async (prompt: string, value?: string): Promise<string> => {
    const validateInput = (text: string): string | undefined =>
      text.trim() ? undefined : vscode.l10n.t('Give a value.');
    return answered(await vscode.window.showInputBox({ title, prompt, value, validateInput })).trim();
  };
  const items: (vscode.QuickPickItem & { options(): Promise<SuiteOptions> })[] = [
    {
      label: `$(git-commit) ${vscode.l10n.t('With the Last Commit')}`,
      description: vscode.l10n.t('Did my edit help?'),
      options: async () => ({ against: 'HEAD' }),
    },
    {
      label: `$(git-branch) ${vscode.l10n.t('With a Branch or Commit…')}`,
      options: async () => ({ against: await ask(vscode.l10n.t('A branch, tag or commit')) }),
    },
    {
      label: `$(layers) ${vscode.l10n.t('Several Models…')}`,
      description: vscode.l10n.t('Find the cheapest that passes'),
      async options() {
        lastModels = await ask(vscode.l10n.t('The models, with commas between them'), lastModels);
        return { models: lastModels.split(/[\s,]+/).filter(Boolean) };
      },
    },
  ];
  return answered(await vscode.window.showQuickPick(items, { title })).options();
}
