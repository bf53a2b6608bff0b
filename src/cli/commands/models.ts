import type { Command } from 'commander';
import type { Model } from '../../core/model/index.ts';
import { messageOf } from '../../core/system/errors.ts';
import { formatPrice, formatTokens } from '../../protocol/format.ts';
import { commandLineProviders } from '../host.ts';
import { workspaceOf } from '../options.ts';
import { printJson, printText } from '../print.ts';
import { tell } from '../terminal.ts';

export function declare(program: Command): void {
  program
    .command('models')
    .description('list the models of each provider, with their prices')
    .option('--json', 'print them as JSON')
    .action(async (options: { json?: boolean }) => {
      const { ALIAS_NAMES, endpointFromEnvironment, listedModels, lookUpModel, namedModels } = await import(
        '../../core/model/index.ts'
      );
      const { useProxy } = await import('../../core/system/network.ts');
      await useProxy(process.env);
      const workspace = workspaceOf();
      const { fallback, named } = await commandLineProviders(workspace);
      const asked = [...named, ['The default provider', fallback] as const].map(async ([name, provider]) => {
        if ('error' in provider) throw new Error(`${name}: ${provider.error.message}`);
        await provider.list?.().catch((error: unknown) => {
          // Some servers repeat the key that they refuse.
          const said = provider.redact?.(messageOf(error));
          throw new Error(`${name} (${provider.record.id}) lists no models: ${said}`);
        });
      });
      for (const result of await Promise.allSettled(asked))
        if (result.status === 'rejected') tell(messageOf(result.reason));

      const server = endpointFromEnvironment(process.env);
      const rows = [
        ...ALIAS_NAMES.map((name) => rowOf(name, lookUpModel(workspace, name, server))),
        ...[...listedModels(workspace, server), ...namedModels(workspace)].map((model) => rowOf(model.id, model)),
      ];
      if (options.json) return printJson(rows);
      const width = Math.max(...rows.map(({ name }) => name.length));
      const lines = rows.map(({ name, id, price, contextWindow }) => {
        const facts = [name !== id && id, formatPrice(price), price?.output && `${formatTokens(contextWindow)} window`];
        return `${name.padEnd(width)}  ${facts.filter(Boolean).join(', ')}`;
      });
      printText(lines.join('\n'));
    });
}

function rowOf(
  name: string,
  { id, price, contextWindow }: Model,
): Pick<Model, 'id' | 'price' | 'contextWindow'> & { name: string } {
  return { name, id, price, contextWindow };
}
