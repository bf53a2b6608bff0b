// Which rule to offer for a command: the task that a person would name, with any further arguments.
import { splitRules } from '../../config/rules.ts';
import { commandText } from './command-rules.ts';
import { literalOf } from './words.ts';
import { type Invocation, programOf } from './wrappers.ts';

const CHECKERS =
  /^(pytest|tox|nox|mypy|pyright|ruff|black|isort|flake8|pylint|jest|vitest|mocha|ava|tsc|eslint|oxlint|prettier|biome|rspec|rubocop|phpunit|phpstan|ctest|golangci-lint|gofmt|shellcheck)$/;
/** Programs whose first word is a task. */
const TASK_RUNNERS =
  /^(git|gh|npm|pnpm|yarn|bun|deno|npx|bunx|cargo|go|make|just|task|rake|bundle|mix|composer|dotnet|mvnw?|gradlew?|swift|flutter|dart|bazel|docker|kubectl|helm|terraform|uvx?|poetry|pipenv|pdm|hatch|pip3?|playwright|turbo|nx)$/;
/** Tasks that only say where the real one is. */
const TAKES_A_NAME = /^(run|run-script|exec|x|dlx|compose|pr|issue|repo|task|pip)$/;
/** Options that stand before the task, and whose value is not it. */
const TAKES_A_VALUE = /^(-C|-F|-w|--prefix|--filter|--workspace|--cwd|--dir|--directory|--project)$/;
const HARMLESS_OPTION = /^(-[qsr]|-j\d+|--(silent|quiet|offline|recursive)|\+[\w.-]+)$/;
const INTERPRETERS = /^(node|tsx|python[\d.]*|ruby|php|perl|bash|sh|zsh)$/;
const SCRIPT = /^[\w.][\w./-]*\.(py|[cm]?[jt]s|rb|php|pl|sh)$/;
const NAME = /^\w[\w:.-]*$/;
const MAX_LENGTH = 300;

/** A task with any arguments, or else this very command. Empty when no rule is safe. */
export function rulesFor(call: Invocation): string[] {
  const words = call.words.map((word) => /^[^\s*]+$/.exec(literalOf(word) ?? '')?.[0] ?? '');
  const length = call.settings.every((setting) => /^\w+=[\w./:-]*$/.test(setting)) ? taskLength(words) : undefined;
  const task = words.slice(0, length);
  const isTask = length !== undefined && !task.includes('');
  const isExact =
    !call.fed && call.words.every((word) => literalOf(word) !== undefined) && !/[*\n]/.test(commandText(call));
  const rule = isTask ? `Bash(${[...call.settings, ...task].join(' ')}:*)` : `Bash(${commandText(call)})`;
  // Parentheses in a command must not turn one saved rule into several.
  return (isTask || isExact) && rule.length <= MAX_LENGTH && splitRules(rule).length === 1 ? [rule] : [];
}

/** How many of the words name the task. Undefined when further arguments could make it anything else. */
function taskLength(words: readonly string[]): number | undefined {
  const [path = '', first = '', second = ''] = words;
  const program = programOf(path);
  const within = (start: number): number | undefined => {
    const length = taskLength(words.slice(start));
    return length && start + length;
  };
  if (CHECKERS.test(program)) return 1;
  if (program === 'sqlite3') return /^--?readonly$/.test(first) ? 2 : undefined;
  if (INTERPRETERS.test(program)) {
    if (first === '-m' && program.startsWith('python')) return second === 'unittest' ? 3 : within(2);
    if (first === 'manage.py' || first === 'artisan') return NAME.test(second) ? 3 : undefined;
    return first === '--test' || SCRIPT.test(first) ? 2 : undefined;
  }
  if (!TASK_RUNNERS.test(program))
    return /^(\.\/)?((scripts?|tools)\/[\w./-]+|[\w.-]+\.sh)$/.test(path) && path.includes('/') ? 1 : undefined;

  let at = 1;
  while (TAKES_A_VALUE.test(words[at] ?? '') || HARMLESS_OPTION.test(words[at] ?? '')) {
    at += TAKES_A_VALUE.test(words[at] ?? '') ? 2 : 1;
  }
  if (TAKES_A_NAME.test(words[at] ?? '')) at++;
  const task = words[at] ?? '';
  if (INTERPRETERS.test(task)) return within(at);
  return NAME.test(task) ? at + 1 : undefined;
}
