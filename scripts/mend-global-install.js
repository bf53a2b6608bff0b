// `npm install --global <git URL>` passes --global on to the install that prepares its temporary clone. That one links
// the clone into the global folder, the package is then unpacked through the link, and it goes when the clone does.
// So, during that inner install only, put a real folder in place of the link.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { _PACOTE_NO_PREPARE_: preparingClone, npm_execpath: npm, npm_package_name: name } = process.env;

if (preparingClone) {
  const link = join(execFileSync(process.execPath, [npm, 'root', '--global'], { encoding: 'utf8' }).trim(), name);
  if (existsSync(link) && realpathSync(link) === realpathSync('.')) {
    unlinkSync(link);
    mkdirSync(link);
  }
}
