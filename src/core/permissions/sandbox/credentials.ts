// The user's credentials outside the project, which no sandboxed program gets.
import { join } from 'node:path';
import { attempt } from '../../system/errors.ts';
import { readRegularFile } from '../../system/files.ts';
import type { Environment, Workspace } from '../../system/workspace.ts';

const STORES = `.ssh .gnupg .aws .azure .kube .docker .oci .password-store .vault-token .my.cnf .s3cfg
  .boto .codex .gemini .terraform.d/credentials.tfrc.json .cargo/credentials .cargo/credentials.toml .gem/credentials
  .cache/huggingface/token .bash_history .zsh_history .local/share/keyrings
  .mozilla Library/Keychains Library/Cookies`.split(/\s+/);
/** Build tools need these, so each is hidden only while it holds a credential. */
const TOOL_SETTINGS = ['.npmrc', '.yarnrc.yml', '.m2/settings.xml', '.gradle/gradle.properties'];
const CREDENTIAL = /token|passw|passphrase|secret|_auth|authIdent|key\s*[=:>]|:\/\/[^\s/]*@/i;
const CONFIGURATION_FOLDERS = ['.config', 'Library/Application Support'];
const CONFIGURED_STORES = `gcloud gh glab-cli hub git/credentials op rclone doctl sops containers/auth.json
  Code/User/globalStorage google-chrome chromium Google/Chrome Firefox`.split(/\s+/);

/** Deputy's and Claude Code's own folders are among them, since they hold keys and every conversation. */
export function credentialPaths({ home, claudeHome, deputyHome, env }: Workspace): string[] {
  const folders = [...CONFIGURATION_FOLDERS.map((name) => join(home, name)), env.XDG_CONFIG_HOME];
  return [
    claudeHome,
    deputyHome,
    ...STORES.map((name) => join(home, name)),
    ...TOOL_SETTINGS.map((name) => join(home, name)).filter((path) =>
      CREDENTIAL.test(attempt(() => readRegularFile(path).toString()) ?? ''),
    ),
    ...folders.flatMap((folder) => (folder ? CONFIGURED_STORES.map((name) => join(folder, name)) : [])),
  ];
}

const SECRET_NAME = /TOKEN(?!IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|KEY(_ID)?$|(^|_)(AUTH|PASS|PAT|DSN)(_|$)|._PWD$/i;
const ADDRESS_WITH_PASSWORD = /:\/\/[^\s/@]*:[^\s/@]+@/;

/** Leaves out the secrets that were inherited. What the settings' `env` gives is meant for commands, and stays. */
export function withoutSecrets(env: Environment, inherited: Environment): Environment {
  const isSecret = (name: string, value = ''): boolean =>
    inherited[name] === value && (SECRET_NAME.test(name) || ADDRESS_WITH_PASSWORD.test(value));
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => !isSecret(name, value)));
}
