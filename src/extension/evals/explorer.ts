// The test cases in VS Code's Test Explorer, under their agents, and the lenses that run them from an agent's file.
import { join } from 'node:path';
import * as vscode from 'vscode';
import { discoverAgents, readConfig } from '../../core/config/index.ts';
import { type CaseEntry, caseFolders, readCase, SUITE_FOLDER, type SuiteOptions } from '../../core/evals/index.ts';
import type { Workspace } from '../../core/system/workspace.ts';
import { entryOf, type Target } from '../agents/target.ts';
import { plainLabel } from '../runs/labels.ts';
import type { Services } from '../services.ts';
import { pathOf, saveBeforeRun, unsavedDocuments, uriOf } from '../setup/documents.ts';
import { GuidedError } from '../setup/next-step.ts';
import { requireTrust } from '../setup/trust.ts';
import { chooseComparison } from './comparison.ts';
import { runTests } from './test-run.ts';

const SETTLE_MS = 200;

type Way = 'run' | 'once' | 'compare';

export class Explorer implements vscode.CodeLensProvider {
  readonly #services: Services;
  readonly #workspace: Workspace;
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.#changed.event;
  /** Made only once there is a case, since it puts the Testing view in the activity bar. */
  #controller: vscode.TestController | undefined;
  #entries: readonly CaseEntry[] = [];
  /** By the case's folder. */
  #items = new Map<string, vscode.TestItem>();
  #timer: NodeJS.Timeout | undefined;

  constructor(services: Services, workspace: Workspace) {
    this.#services = services;
    this.#workspace = workspace;
    services.context.subscriptions.push(
      this.#changed,
      vscode.languages.registerCodeLensProvider({ scheme: 'file', pattern: '**/agents/**/*.md' }, this),
      { dispose: () => clearTimeout(this.#timer) },
    );
  }

  refreshSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      try {
        this.refresh();
      } catch (error) {
        this.#services.log.error(error as Error);
      }
    }, SETTLE_MS);
  }

  /** Reads the cases again. Items that stay the same keep their results and their place. */
  refresh(): readonly CaseEntry[] {
    const config = readConfig(this.#workspace);
    this.#entries = caseFolders(join(this.#workspace.root, SUITE_FOLDER)).map((folder) => readCase(config, folder));
    if (this.#entries.length > 0) this.#controller ??= this.#createController();
    if (this.#controller) this.#show(this.#controller);
    this.#changed.fire();
    return this.#entries;
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const agent = discoverAgents(readConfig(this.#workspace)).find(
      ({ file, status }) => file === pathOf(uri) && status === 'active',
    );
    const cases = this.#entries.filter((entry) => agent && entry.agent === agent.name);
    if (cases.length === 0) return [];
    const lens = (title: string, command: string): vscode.CodeLens =>
      new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), { title, command, arguments: [agent?.name] });
    const hasRouting = cases.some(({ testCase }) => testCase?.shouldTrigger !== undefined);
    return [
      lens(
        `$(beaker) ${cases.length === 1 ? vscode.l10n.t('Run 1 Test') : vscode.l10n.t('Run {0} Tests', cases.length)}`,
        'deputy.testAgent',
      ),
      lens(vscode.l10n.t('Compare'), 'deputy.compareAgent'),
      ...(hasRouting ? [lens(vscode.l10n.t('Improve Description'), 'deputy.improveDescription')] : []),
    ];
  }

  async runAgent(target: Target | undefined, way: Way): Promise<void> {
    const { name } = await entryOf(this.#workspace, target);
    const folders = this.refresh().flatMap(({ agent, folder }) => (agent === name ? folder : []));
    if (folders.length > 0) return this.runCases(folders, way);
    const save = { title: vscode.l10n.t('Save as Test…'), command: 'deputy.saveAsTest' };
    throw new GuidedError(vscode.l10n.t('{0} has no tests yet. Run it, then save that run as a test.', name), save);
  }

  async runCases(folders: readonly string[], way: Way): Promise<void> {
    this.refresh();
    const items = folders.flatMap((folder) => this.#items.get(folder) ?? []);
    if (way !== 'compare' && items[0]) await vscode.commands.executeCommand('vscode.revealTestInExplorer', items[0]);
    return this.#run(new vscode.TestRunRequest(items), way);
  }

  /** Saves the agents and cases that have unsaved edits, and reads the cases as they are then. */
  async savedCases(): Promise<readonly CaseEntry[]> {
    const files = unsavedDocuments().map(({ uri }) => uri.fsPath);
    for (const file of files.filter((each) => /[\\/](agents|evals)[\\/]/.test(each))) await saveBeforeRun(file);
    return this.refresh();
  }

  async #run(request: vscode.TestRunRequest, way: Way): Promise<void> {
    requireTrust();
    const options: SuiteOptions =
      way === 'compare' ? await chooseComparison() : { runs: way === 'once' ? 1 : undefined };
    const holds = (list: readonly vscode.TestItem[] | undefined, item: vscode.TestItem): boolean | undefined =>
      list?.some(({ id }) => id === item.id || id === item.parent?.id);
    const tests = (await this.savedCases()).flatMap((entry) => {
      const item = this.#items.get(entry.folder);
      return item && holds(request.include, item) !== false && !holds(request.exclude, item) ? { entry, item } : [];
    });
    if (this.#controller) await runTests(this.#services, this.#controller, request, tests, options);
  }

  #createController(): vscode.TestController {
    const controller = vscode.tests.createTestController('deputy', vscode.l10n.t('Agents'));
    const profiles = [
      ['run', vscode.l10n.t('Run')],
      ['once', vscode.l10n.t('Run Each Case Once')],
      ['compare', vscode.l10n.t('Compare Versions or Models…')],
    ] as const;
    for (const [way, label] of profiles) {
      const handler = (request: vscode.TestRunRequest): Promise<void> =>
        this.#run(request, way).catch(this.#services.showError);
      controller.createRunProfile(label, vscode.TestRunProfileKind.Run, handler, way === 'run');
    }
    controller.refreshHandler = (): void => void this.refresh();
    this.#services.context.subscriptions.push(controller);
    return controller;
  }

  #show(controller: vscode.TestController): void {
    const groups = new Map<vscode.TestItem, vscode.TestItem[]>();
    const items = new Map<string, vscode.TestItem>();
    for (const { name, folder, file, agent, tags, faults, testCase } of this.#entries) {
      // A case that is broken for a moment stays under its agent.
      const groupId = (!testCase && !agent && this.#items.get(folder)?.parent?.id) || `agent:${agent ?? ''}`;
      const group =
        controller.items.get(groupId) ??
        controller.createTestItem(groupId, agent ?? vscode.l10n.t('Main conversation'));
      if (!groups.has(group)) controller.items.add(group);
      const known = group.children.get(folder);
      const item =
        known && String(known.uri) === String(uriOf(file))
          ? known
          : controller.createTestItem(folder, name, uriOf(file));
      item.label = labelOf(name, testCase?.shouldTrigger);
      item.range = new vscode.Range(0, 0, 0, 0);
      item.tags = tags.map((tag) => new vscode.TestTag(tag));
      item.error =
        faults[0] &&
        `${vscode.workspace.asRelativePath(uriOf(faults[0].file))}:${faults[0].line}: ${faults[0].message}`;
      if (!groups.get(group)?.push(item)) groups.set(group, [item]);
      items.set(folder, item);
    }
    for (const [group, children] of groups) group.children.replace(children);
    controller.items.replace([...groups.keys()]);
    this.#items = items;
  }
}

/** Screen readers read an item's description in place of its label, so all is in the label. */
function labelOf(name: string, shouldTrigger: boolean | undefined): string {
  if (shouldTrigger === undefined) return plainLabel(name);
  const expectation = shouldTrigger ? vscode.l10n.t('should trigger') : vscode.l10n.t('should not trigger');
  return `${expectation}: ${plainLabel(name.replace(/^routing\/[^/]+\//, ''))}`;
}
