// `npm install --global <git URL>` passes --global on to the install that prepares its temporary clone. That one links
// the clone into the global folder, the package is then unpacked through the link, and it goes when the clone does.
// So, during that inner install only, put a copy in place of the link.
import { execFileSync } from 'node:child_process';
import { existsSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const npm = (...args) => execFileSync(process.execPath, [process.env.npm_execpath, ...args], { encoding: 'utf8' });
const isPreparingClone = Boolean(process.env._PACOTE_NO_PREPARE_);

if (isPreparingClone) {
  const link = join(npm('root', '--global').trim(), process.env.npm_package_name);
  if (existsSync(link) && realpathSync(link) === realpathSync('.')) {
    unlinkSync(link);
    npm('install', '--global', '--install-links', '--ignore-scripts', '.');
  }
}
