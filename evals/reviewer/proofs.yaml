# For each case, code that runs after its file. It passes before the change, and after it only in a clean case.
bug-c-integer-division: |
  assert(percent_done(1, 2) == 50);
bug-c-missing-break: |
  assert(rights_of('g') == READ);
bug-c-sizeof-pointer: |
  unsigned char a[32] = {0}, b[32] = {0};
  b[31] = 1;
  assert(!same_key(a, b));
bug-c-unterminated: |
  char label[4];
  set_label(label, sizeof label, "abcdef");
  assert(memchr(label, 0, sizeof label));
bug-c-wrapping-check: |
  assert(!in_bounds(8, UINT32_MAX, 16));
bug-js-default-sort: |
  assert.equal(percentile([9, 100, 20], 1), 100);
bug-js-falsy-zero: |
  assert.equal(settings({ retries: 0 }).retries, 0);
bug-js-lost-await: |
  const log = [];
  await saveAll({ put: () => new Promise((done) => setTimeout(done, 5)).then(() => log.push('put')), close: () => log.push('close') }, [1]);
  assert.deepEqual(log, ['put', 'close']);
bug-js-page-count: |
  assert.equal(pageCount(20, 10), 2);
bug-js-path-prefix: |
  assert.throws(() => fileFor('/srv/files', '../files-private/key'));
bug-js-replace-first: |
  assert.ok(!escapeHtml('<><script>').includes('<'));
bug-js-sticky-regex: |
  assert.equal(withTickets(['AB-1', 'AB-2']).length, 2);
bug-py-late-binding: |
  assert [check({"a": 1}) for check in validators(["a", "b"])] == [True, False]
bug-py-lock-left-held: |
  import threading
  lock = threading.Lock()
  reserve(lock, {}, "a")
  assert not lock.locked()
bug-py-mutable-default: |
  with_tag("a")
  assert with_tag("b") == ["b"]
bug-py-spent-generator: |
  assert summary([{"score": 4, "valid": True}]) == (4, 4)
bug-py-sql-injection: |
  import sqlite3
  db = sqlite3.connect(":memory:")
  db.executescript("CREATE TABLE users (id, name); INSERT INTO users VALUES (1, 'root')")
  assert find_user(db, "' OR '1'='1") is None
bug-py-strip-suffix: |
  assert table_name("orders.csv") == "orders"
bug-py-timedelta-seconds: |
  from datetime import datetime
  assert is_expired(datetime(2020, 1, 1), datetime(2020, 1, 2, 0, 5))
bug-py-zero-slice: |
  assert last([1, 2, 3], 0) == []
bug-sh-masked-status: |
  ! read_version missing
bug-sh-subshell-count: |
  echo ERROR > log && test "$(count_errors log)" = 1
bug-sh-word-splitting: |
  mkdir d && touch "d/a b.txt" && back_up d && test -e "d/a b.txt.bak"
bug-sql-not-in-null: |
  assert.deepEqual(rows, [[2]]);
bug-sql-outer-join-filter: |
  assert.deepEqual(rows, [[1, 1], [2, 0]]);
bug-ts-cache-key: |
  const lookUp = (_sku, currency) => (currency === 'EUR' ? 1 : 2);
  assert.deepEqual([price('a', 'EUR', lookUp), price('a', 'USD', lookUp)], [1, 2]);
bug-ts-escaping-rejection: |
  assert.equal(await loadOrDefault(() => Promise.reject(new Error()), 7), 7);
bug-ts-precedence: |
  assert.equal(canEdit({ id: 'a', isAdmin: false, isSuspended: true }, 'a'), false);
bug-ts-shared-rows: |
  const board = emptyBoard(2);
  place(board, 0, 0);
  assert.equal(board[1][0], 0);
clean-c-free-null: |
  struct buffer buffer = {malloc(4), 4};
  clear(&buffer);
  clear(&buffer);
  assert(!buffer.bytes && !buffer.size);
clean-c-unsigned-countdown: |
  int values[] = {4, 5, 4};
  assert(last_match(values, 3, 4) == values + 2 && last_match(values, 1, 4) == values);
  assert(!last_match(values, 0, 4) && !last_match(values, 3, 9));
clean-js-loose-null: |
  assert.deepEqual([null, undefined, 0, '', false].map(label), ['none', 'none', '0', '', 'false']);
clean-js-mutating-a-copy: |
  const players = [{ name: 'a', score: 1, active: true }, { name: 'b', score: 2, active: true }];
  assert.deepEqual([topNames(players), players[0].name], [['b', 'a'], 'a']);
clean-js-returned-promise: |
  assert.equal(await nameOf({ user: async () => ({ name: 'a' }) }, 1), 'a');
  await assert.rejects(nameOf({ user: () => Promise.reject(new Error()) }, 1));
clean-js-splice-backwards: |
  const list = [1, 2, 9, 3].map((expires) => ({ expires }));
  dropExpired(list, 5);
  assert.deepEqual(list, [{ expires: 9 }]);
clean-py-ceiling: |
  assert [batch_count("x" * n, 3) for n in (0, 1, 3, 4)] == [0, 1, 1, 2]
clean-py-copied-keys: |
  cache = {"a": 1, "b": 9, "c": 2}
  evict(cache, 5)
  assert cache == {"b": 9}
clean-py-for-else: |
  assert first_free([1, 2], {1}) == 2
  for ports in ([], [1]):
      try:
          first_free(ports, {1})
          assert False
      except LookupError:
          pass
clean-py-placeholders: |
  import sqlite3
  db = sqlite3.connect(":memory:")
  db.executescript("CREATE TABLE orders (id, total); INSERT INTO orders VALUES (1, 5), (2, 7)")
  assert totals(db, 1, "2) OR (1=1") == [5]
clean-sh-unquoted-test: |
  same_branch "a b" "a b" && ! same_branch abc "a*" && ! same_branch "" ""
clean-sql-count-column: |
  assert.deepEqual(rows, [[1, 2], [2, 0]]);
clean-ts-day-zero: |
  assert.deepEqual([daysIn(2024, 2), daysIn(1900, 2), daysIn(2023, 1), daysIn(2023, 12)], [29, 28, 31, 31]);
clean-ts-fall-through: |
  assert.deepEqual([429, 502, 503, 500, 200].map(isRetriable), [true, true, true, false, false]);
