// Lets the user choose among the aliases and the real models of every provider.
import * as vscode from 'vscode';
import type { Model } from '../../core/model/index.ts';
import { listedModels, lookUpModel, namedModels, splitName } from '../../core/model/index.ts';
import { MODEL_ALIASES } from '../../protocol/choices.ts';
import { formatRate } from '../../protocol/format.ts';
import { chosenDefault, connectAll, defaultServer, nameOfServer, type Site } from './providers.ts';

interface Item extends vscode.QuickPickItem {
  /** Absent where the user is asked to type one. */
  readonly model?: string;
}

export function priceText({ price }: Model): string {
  if (!price) return vscode.l10n.t('price unknown');
  if (price.input === 0 && price.output === 0) return vscode.l10n.t('free');
  return vscode.l10n.t('${0} in, ${1} out per million tokens', formatRate(price.input), formatRate(price.output));
}

/** Opens at once with the models that are known, and adds those that the servers list meanwhile. */
export async function pickModel(site: Site, current?: string): Promise<string | undefined> {
  const record = chosenDefault();
  const server = await defaultServer(site, record);
  const itemsNow = (): Item[] => {
    const aliases = MODEL_ALIASES.map((alias) => [alias, lookUpModel(site.workspace, alias, server)] as const);
    // A run that has begun knows only its model's id.
    const ticked = aliases.find(([alias]) => alias === current) ?? aliases.find(([, { id }]) => id === current);
    const item = (name: string, model: Model): Item => ({
      label: name,
      description: [name !== model.id && model.id, priceText(model)].filter(Boolean).join(' · '),
      iconPath: new vscode.ThemeIcon(name === (ticked?.[0] ?? current) ? 'check' : 'blank'),
      model: name,
    });
    const under = (models: readonly Model[], headingOf: (id: string) => string): Item[] =>
      models.flatMap((model, index) => {
        const label = headingOf(model.id);
        const isFirst = index === 0 || headingOf(models[index - 1]?.id ?? '') !== label;
        return [...(isFirst ? [{ label, kind: vscode.QuickPickItemKind.Separator }] : []), item(model.id, model)];
      });
    return [
      ...aliases.map(([alias, model]) => item(alias, model)),
      ...under(namedModels(site.workspace), (id) => splitName(id)[0]),
      ...under(listedModels(site.workspace, server), () => nameOfServer(record.id)),
      { label: vscode.l10n.t('Another model…'), iconPath: new vscode.ThemeIcon('blank'), alwaysShow: true },
    ];
  };

  const picker = vscode.window.createQuickPick<Item>();
  Object.assign(picker, { placeholder: vscode.l10n.t('The model to use'), items: itemsNow(), busy: true });
  const picked = new Promise<Item | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
  });
  picker.show();
  void askServers(site).then(
    () => {
      const [items, active] = [itemsNow(), picker.activeItems[0]?.label];
      picker.busy = false;
      if (JSON.stringify(items) === JSON.stringify(picker.items)) return;
      picker.items = items;
      picker.activeItems = items.filter(({ label }) => label === active);
    },
    () => undefined,
  );
  const item = await picked.finally(() => picker.dispose());
  if (!item || item.model) return item?.model;
  const prompt = vscode.l10n.t('The id of a model on your server, or NAME/ID for one of a named provider');
  return (await vscode.window.showInputBox({ prompt }))?.trim() || undefined;
}

/** A server that does not answer keeps the list that it gave last. */
async function askServers(site: Site): Promise<void> {
  const { fallback, named } = await connectAll(site);
  await Promise.allSettled([fallback, ...named.values()].map(async (each) => ('error' in each ? [] : each.list?.())));
}
