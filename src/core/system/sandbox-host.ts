// The process that holds the sandbox library and its network proxy. It answers one JSON request a line.
//
// The library keeps one global configuration, reads the process's own folder, home and environment, and installs signal
// handlers. In a process of its own it gets an empty folder and home, and it ends with Deputy like any other child.
import { chmodSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { NetworkConfigSchema, SandboxManager } from '@anthropic-ai/sandbox-runtime';
import { attempt, messageOf } from './errors.ts';
import type { HostMethods, HostReply, HostRequest } from './sandbox.ts';

const literal = (paths: readonly string[] = []): { path: string; literal: true }[] =>
  paths.map((path) => ({ path, literal: true }));

const methods: HostMethods = {
  async start({ options, bwrapPath, socatPath }) {
    // Some ways of unpacking an extension lose the files' modes.
    attempt(() => chmodSync(join(import.meta.dirname, 'vendor/seccomp', process.arch, 'apply-seccomp'), 0o755));
    const { enableWeakerNestedSandbox, ...network } = options;
    await SandboxManager.initialize({
      // A host on this list would be open to every command, so each command registers its own.
      network: { deniedDomains: [], ...network, allowedDomains: [] },
      filesystem: { allowWrite: [], denyWrite: [], denyRead: [] },
      // The library would search this process's empty folder for files to protect.
      ripgrep: { command: 'true' },
      enableWeakerNestedSandbox,
      bwrapPath,
      socatPath,
    });
    // Without its filter the library only warns, and leaves sockets such as Docker's open.
    const unfiltered = SandboxManager.checkDependencies().warnings.find((text) => text.startsWith('seccomp'));
    if (unfiltered && !options.allowAllUnixSockets) throw new Error(unfiltered);
  },

  wrap({ commandId, command, shell, policy }) {
    // The library refuses a whole list for one entry that is too wide, such as `*`.
    const isValid = (host: string): boolean =>
      NetworkConfigSchema.safeParse({ allowedDomains: [host], deniedDomains: [] }).success;
    SandboxManager.registerCommandNetworkLists(commandId, { allowedDomains: policy.hosts?.filter(isValid) });
    const filesystem = {
      allowWrite: literal(policy.writable),
      denyWrite: literal(policy.readOnly),
      denyRead: literal(policy.hidden),
      allowRead: literal([...(policy.visible ?? []), import.meta.dirname, resolve()]),
    };
    return SandboxManager.wrapWithSandbox(command, shell, { filesystem }, undefined, { commandId });
  },

  async finish({ commandId }) {
    SandboxManager.unregisterCommandNetworkLists(commandId);
    SandboxManager.cleanupAfterCommand();
    const violations = SandboxManager.getSandboxViolationStore().getViolationsForCommand(commandId);
    return [...new Set(violations.flatMap(({ line }) => /^deny network-outbound (\S+)/.exec(line)?.[1] ?? []))];
  },
};

async function answer({ id, method, input }: HostRequest): Promise<HostReply> {
  try {
    return { id, result: await methods[method](input as never) };
  } catch (error) {
    return { id, error: messageOf(error) };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  process.stdout.write(`${JSON.stringify(await answer(JSON.parse(line)))}\n`);
}
await SandboxManager.reset();
