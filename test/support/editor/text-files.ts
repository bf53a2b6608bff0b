// Lets the editor tests import the core, which imports its prompts as text.
import { readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';

registerHooks({
  load: (url, context, next) =>
    /\.(md|yaml)$/.test(url)
      ? {
          format: 'module',
          source: `export default ${JSON.stringify(readFileSync(new URL(url), 'utf8'))};`,
          shortCircuit: true,
        }
      : next(url, context),
});
