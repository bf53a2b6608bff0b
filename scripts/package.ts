// Makes the .vsix: `node scripts/package.ts [file]`.
import { createVSIX } from '@vscode/vsce';

await import('./generate.ts');
await import('./build.ts');
await createVSIX({
  packagePath: process.argv[2] ?? 'deputy.vsix',
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
