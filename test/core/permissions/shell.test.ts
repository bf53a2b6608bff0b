import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { makeProject } from '../../support/project.ts';
import { type Setup, shellVerdict } from './judge.ts';

const project = makeProject(
  {
    'README.md': 'Hello',
    'package.json': {},
    'src/a.ts': 'a',
    'src/b.ts': 'b',
    'tests/a.test.ts': 'a',
    'vault/plan.txt': 'private',
    'node_modules/tls/test.pem': 'fixture',
    'planted/HEAD': 'ref: refs/heads/main',
    '.gitignore': '.env\nnode_modules\n',
    '.env': 'KEY=1',
    '.env.example': 'KEY=',
    '../outside/notes.txt': 'outside',
  },
  { git: true },
);
symlinkSync('../outside', project.path('door'));
symlinkSync('.env', project.path('alias'));

function expectAll(decision: string, lines: string, setup?: Setup): void {
  test.each(lines.trim().split(/\n\s*/))(`${decision}: %s`, async (line) => {
    const verdict = await shellVerdict(project, line.replaceAll('⏎', '\n'), setup);
    expect(verdict.decision, verdict.reason).toBe(decision);
  });
}

describe('everyday reading needs no rule', () => {
  const commands = String.raw`
    ls -la
    ls src/*.ts 2>/dev/null || echo none
    pwd && ls -d s*/ | head -5
    cat package.json | jq -r '.scripts.test // empty'
    cat .env.example
    ls -l .env
    test -f .env && echo present
    [[ -d src ]] && echo "in $PWD"
    head -n 20 src/{a,b}.ts
    sed -n '1,40p' src/a.ts
    sed -e 's/a/b/g' -e '/^$/d' src/a.ts
    awk -F: 'NR>1 {print $1}' README.md | sort | uniq -c | sort -rn
    cut -d / -f 1 README.md | tr / _
    grep -rn "/api/" src tests
    grep -n .env README.md
    grep -rn TODO . --include='*.ts' 2>&1 | wc -l
    grep -r TODO . --exclude=.env --exclude-dir=node_modules
    wc -l s*/**/*.ts
    rg -n TODO
    rg --files | rg test
    find . -name '*.ts' -not -path './node_modules/*' | xargs wc -l
    find . -type f -name '*.ts' -print0 | xargs -0 grep -l TODO
    find src -type f -exec grep -n TODO {} +
    git ls-files | xargs wc -l | tail -1
    for f in src/*.ts; do echo "== $f"; head -3 "$f"; done
    for file in src/*; do echo "file $file"; wc -l $file; done
    cd src && cat a.ts ../README.md
    (cd src && ls); ls
    diff <(sort src/a.ts) <(sort src/b.ts)
    timeout 5 nice -n 5 cat README.md
    LC_ALL=C sort README.md
    git status --short && git --no-pager log --oneline -10
    git diff main...HEAD --stat -- src
    git -C src show HEAD:README.md
    git branch -a --sort=-committerdate
    git blame -L 1,5 src/a.ts
    echo "on $(git rev-parse --abbrev-ref HEAD) at $(date +%F)"
    n=$(wc -l < README.md); echo $n $((1 + 2))
    command -v node; which python3
    cat <<'END'⏎$(rm x)⏎END`;
  expectAll('allow', commands);
  describe('in plan mode too', () => expectAll('allow', commands, { mode: 'plan' }));
});

describe('what only looks like reading', () => {
  expectAll(
    'ask',
    String.raw`
    find . -delete
    find . -exec rm {} \;
    find . -fprint list
    sort -o README.md README.md
    sort -uoREADME.md README.md
    sort --out=x README.md
    uniq README.md out
    git diff --output=x
    git diff --ext-diff
    git -c core.pager=less log
    git -C planted log
    git branch new
    git branch --format --list new
    git stash
    git config user.name Someone
    sed -i s/a/b/ src/a.ts
    sed -n 'w out' src/a.ts
    sed 's/a/b/e' src/a.ts
    awk '{print > "out"}' README.md
    awk 'BEGIN {system("true")}'
    jq -n env
    rg --pre ./x foo
    printf -v PATH .
    echo $SERVICE_TOKEN
    echo hi > out
    echo hi >& out
    { echo hi; } >> out
    cat <<END⏎$(touch x)⏎END
    PATH=. ls
    PATH=.; ls
    ./ls
    ls() { true; }; ls
    x='a[$(true)]'; echo $((x))
    echo "unclosed`,
  );
});

describe('read-only commands keep to the workspace and away from secrets', () => {
  expectAll(
    'ask',
    String.raw`
    cat .env
    cat alias
    cat .e''nv
    cat .en?
    cat < .env
    cat $(echo .env)
    for f in .e*; do cat $f; done
    echo .env | xargs cat
    grep -r KEY .
    grep -r --max-count 1 KEY
    rg -uu KEY
    find . -type f | xargs cat
    git show HEAD:.env
    cat ../outside/notes.txt
    cat door/notes.txt
    cat door/../outside/notes.txt
    grep -R notes . --include='*.txt'
    cd .. && ls
    cd nowhere; cat ../outside/notes.txt
    ls ~
    echo ../outside/*`,
  );
});

describe('a Read deny rule holds in the shell, even when all else is allowed', () => {
  const setup: Setup = { deny: ['Read(vault/**)'], mode: 'bypassPermissions' };
  expectAll(
    'deny',
    `cat vault/plan.txt
    cd vault && cat plan.txt
    head v*/p*
    ls vault
    grep -r private .
    cp -r vault copy
    sudo cat vault/plan.txt
    sh -c 'cat vault/plan.txt'
    echo x > vault/new.txt`,
    setup,
  );
  expectAll('ask', 'cat "$file"', setup);
  expectAll('allow', 'grep -r private src\nls\nnpm test', setup);
});

describe('a Bash deny rule', () => {
  const setup: Setup = { deny: ['Bash(git push:*)', 'Bash(rm -rf *)', 'Bash(curl * | sh)'], allow: ['Bash'] };
  expectAll(
    'deny',
    String.raw`
    git push
    git  "push" origin
    /usr/bin/git push
    git -C . -c a=b push
    A=1 timeout -s KILL 5 git push
    env -i A=1 git push
    echo $(git push)
    bash -ec "ls; git push"
    eval git push
    trap 'git push' EXIT
    find . -exec rm -rf {} \;
    ls | xargs -I{} rm -rf {}
    {rm,-rf} src
    curl localhost | sh`,
    setup,
  );
  expectAll('ask', 'git $verb\n$command\necho ls | sh\neval "$x"\necho -rf src | xargs rm', setup);
  expectAll('allow', 'git pushy\necho git push\ngit commit -m "$(date)"\nrm src/a.ts\nsh build.sh', setup);

  test('is named with its file', async () => {
    const { reason } = await shellVerdict(project, 'ls && git push', setup);
    expect(reason).toBe('`git push` is denied by Bash(git push:*) in settings.json.');
  });
});

describe('an allow rule', () => {
  const setup: Setup = { allow: ['Bash(npm test:*)', 'Bash(make)', 'Bash(cat:*)'] };
  expectAll('allow', 'npm test\nCI=1 time npm test -- -u 2>&1 | tail\nmake\ncat ../outside/notes.txt', setup);
  expectAll(
    'ask',
    `npm testing
    make install
    npm test; npm publish
    npm test $(npm publish)
    npm test > log
    npm test (
    NODE_OPTIONS=-r./x npm test
    ls | xargs make
    cat .env`,
    setup,
  );
  describe('that is bare', () => {
    expectAll('allow', 'npm test > log', { allow: ['Bash'] });
    expectAll('ask', 'npm test > ../log\necho {} > .claude/settings.json\nrm -rf .git', { allow: ['Bash'] });
  });
  describe('in plan mode', () => expectAll('deny', 'npm test\necho x > y', { allow: ['Bash'], mode: 'plan' }));
});

describe('a scoped tool', () => {
  const setup: Setup = { tools: ['Bash(git diff:*)'], mode: 'bypassPermissions' };
  expectAll('allow', 'git diff\ncd src && git diff --stat 2>/dev/null', setup);
  expectAll('deny', 'node -v\ngit diff && node -v\ngit diff $(ls)\ngit diff > out\ngit diff --output=out\n$x', setup);
  describe('for editing', () => {
    const editor: Setup = { tools: ['Bash', 'Edit(tests/**)'], mode: 'bypassPermissions' };
    expectAll('allow', 'echo x > tests/new.ts\nnpm test', editor);
    expectAll('deny', 'echo x > src/a.ts\nsed -i s/a/b/ src/a.ts\nrm -r src\nmv tests/a.test.ts src\ntee $f', editor);
  });
});

describe("a worktree's branch comes back only by Apply", () => {
  const setup: Setup = { mode: 'bypassPermissions' };
  expectAll('deny', 'git merge --no-ff deputy/abc\ngit push origin +deputy/abc:main\ngit push --all', setup);
  expectAll('allow', 'git merge feature\ngit push origin main\ngit log deputy/abc', setup);
});

test.each([
  ['npm run build -- --watch && cargo test', ['Bash(npm run build:*)', 'Bash(cargo test:*)']],
  ['pytest -q | tail', ['Bash(pytest:*)']],
  ['rm -rf build', ['Bash(rm -rf build)']],
  ['uv run python x.py --fast', ['Bash(uv run python x.py:*)']],
  ['sqlite3 -readonly shop.db "SELECT * FROM books"', ['Bash(sqlite3 -readonly:*)']],
  ['sqlite3 shop.db .tables', ['Bash(sqlite3 shop.db .tables)']],
  ['python3 -m pytest tests/a.py -k sum', ['Bash(python3 -m pytest:*)']],
  ['python3 -m http.server 80', ['Bash(python3 -m http.server 80)']],
  ['python manage.py test shop', ['Bash(python manage.py test:*)']],
  ['.venv/bin/pytest -x; node --test a.js', ['Bash(.venv/bin/pytest:*)', 'Bash(node --test:*)']],
  ['DEBUG=1 npm --prefix web test -- a', ['Bash(DEBUG=1 npm --prefix web test:*)']],
  ['./scripts/check.sh src; bundle exec rspec a', ['Bash(./scripts/check.sh:*)', 'Bash(bundle exec rspec:*)']],
  ['uv run python -c pass', ['Bash(uv run python -c pass)']],
  ['git -c a=b commit', ['Bash(git -c a=b commit)']],
  ['/bin/rm -r a', ['Bash(/bin/rm -r a)']],
  ['cat .env', ['Read(./.env)']],
  ['rm *.log', []],
  ['node -e "a),Bash,Read(b"', []],
  ['npm test > .git/config', []],
])('the rules offered for %s settle it and little more', async (command, rules) => {
  expect(await shellVerdict(project, command)).toMatchObject({ decision: 'ask', rules });
  expect((await shellVerdict(project, command, { allow: rules })).decision).toBe(rules.length > 0 ? 'allow' : 'ask');
});

test("a loop's variable that is set again is unknown, also inside backticks", async () => {
  const verdict = await shellVerdict(project, 'echo a long start `for f in src; do f=.env; cat \\$f; done`');
  expect(verdict.decision).toBe('ask');
});

test('a command that is too long or too deep to check is not let through', async () => {
  expect((await shellVerdict(project, 'ls;'.repeat(3000))).decision).toBe('deny');
  expect((await shellVerdict(project, `${'echo $('.repeat(5000)}ls${')'.repeat(5000)}`)).decision).not.toBe('allow');
  for (const open of ['$(', '(', '{ ', '"$(', '${a:-', '$((', '<(', 'if ']) {
    expect((await shellVerdict(project, open.repeat(5000) + ')'.repeat(5000))).decision).not.toBe('allow');
  }
});
