- name: best_spaced_total
  setting: positive
  ask: Return the largest total $value of a choice of $periods of which no two are consecutive.
  a: |
    table = {}
    def helper(i):
        if i >= len(values):
            return 0
        if i not in table:
            table[i] = max(helper(i + 1), values[i] + helper(i + 2))
        return table[i]
    return helper(0)
  b: |
    n = len(values)
    table = [0] * (n + 1)
    table[1] = values[0]
    for i in range(2, n + 1):
        table[i] = max(table[i - 1], table[i - 2] + values[i - 1])
    return table[n]

- name: longest_mirror
  setting: string
  ask: Return the length of the longest palindrome that deleting some letters can leave.
  a: |
    @cache
    def helper(i, j):
        if i >= j:
            return j - i + 1
        if text[i] == text[j]:
            return helper(i + 1, j - 1) + 2
        return max(helper(i + 1, j), helper(i, j - 1))
    return helper(0, len(text) - 1)
  b: |
    n = len(text)
    table = [[0] * n for _ in range(n)]
    for i in range(n - 1, -1, -1):
        table[i][i] = 1
        for j in range(i + 1, n):
            if text[i] == text[j]:
                table[i][j] = table[i + 1][j - 1] + 2
            else:
                table[i][j] = max(table[i + 1][j], table[i][j - 1])
    return table[0][n - 1]

- name: count_crossings
  setting: map
  ask: Count the ways from there to the bottom right, going right or down and only over $free.
  a: |
    table = {(0, 0): 1}
    def helper(r, c):
        if r < 0 or c < 0 or grid[r][c] == "#":
            return 0
        if (r, c) not in table:
            table[r, c] = helper(r - 1, c) + helper(r, c - 1)
        return table[r, c]
    return helper(len(grid) - 1, len(grid[0]) - 1)
  b: |
    table = [1] + [0] * (len(grid[0]) - 1)
    for row in grid:
        for c, ch in enumerate(row):
            if ch == "#":
                table[c] = 0
            elif c > 0:
                table[c] += table[c - 1]
    return table[-1]

- name: cheapest_merge
  setting: containers
  args: {sizes: positives}
  ask: >-
    A row of $groups holds `sizes[i]` $items each. Merging two neighbours costs the number of
    $items in both. Return the least cost of merging all into one.
  a: |
    @cache
    def helper(i, j):
        if i == j:
            return 0
        best = min(helper(i, k) + helper(k + 1, j) for k in range(i, j))
        return best + sum(sizes[i:j + 1])
    return helper(0, len(sizes) - 1)
  b: |
    n = len(sizes)
    table = [[0] * n for _ in range(n)]
    for i in range(n - 2, -1, -1):
        for j in range(i + 1, n):
            best = min(table[i][k] + table[k + 1][j] for k in range(i, j))
            table[i][j] = best + sum(sizes[i:j + 1])
    return table[0][n - 1]

- name: winning_lead
  setting: positive
  ask: >-
    Two rivals take turns to claim the earliest or the latest $value left. Return the opener's
    total minus the rival's, if both play perfectly.
  a: |
    table = {}
    def helper(i, j):
        if i == j:
            return values[i]
        if (i, j) not in table:
            table[i, j] = max(values[i] - helper(i + 1, j), values[j] - helper(i, j - 1))
        return table[i, j]
    return helper(0, len(values) - 1)
  b: |
    n = len(values)
    table = list(values)
    for i in range(n - 2, -1, -1):
        for j in range(i + 1, n):
            table[j] = max(values[i] - table[j], values[j] - table[j - 1])
    return table[n - 1]

- name: count_hidden
  setting: string
  args: {pattern: piece}
  ask: Count the ways to choose letters of it that spell `pattern`, keeping their order.
  a: |
    @lru_cache(maxsize=None)
    def helper(i, j):
        if j == len(pattern):
            return 1
        if i == len(text):
            return 0
        total = helper(i + 1, j)
        if text[i] == pattern[j]:
            total += helper(i + 1, j + 1)
        return total
    return helper(0, 0)
  b: |
    table = [1] + [0] * len(pattern)
    for ch in text:
        for j in range(len(pattern), 0, -1):
            if ch == pattern[j - 1]:
                table[j] += table[j - 1]
    return table[-1]

- name: count_pairings
  setting: puzzle
  args: {n: several}
  ask: >-
    A $actor joins 2 * `n` points on a circle in pairs, by straight lines that do not cross. Count
    the ways to do so.
  a: |
    table = {0: 1}
    def helper(i):
        if i not in table:
            total = 0
            for j in range(i):
                total += helper(j) * helper(i - 1 - j)
            table[i] = total
        return table[i]
    return helper(n)
  b: |
    table = [1] + [0] * n
    for i in range(1, n + 1):
        total = 0
        for j in range(i):
            total += table[j] * table[i - 1 - j]
        table[i] = total
    return table[n]

- name: count_groupings
  setting: containers
  args: {n: size, k: few}
  ask: Count the ways to share `n` different $items among `k` unnamed $groups, leaving none empty.
  a: |
    @cache
    def helper(i, j):
        if i == 0 or j == 0:
            return int(i == j)
        return j * helper(i - 1, j) + helper(i - 1, j - 1)
    return helper(n, k)
  b: |
    table = [[0] * (k + 1) for _ in range(n + 1)]
    table[0][0] = 1
    for i in range(1, n + 1):
        for j in range(1, k + 1):
            table[i][j] = j * table[i - 1][j] + table[i - 1][j - 1]
    return table[n][k]

- name: best_trading
  setting: puzzle
  args: {prices: positives, fee: few}
  ask: >-
    A $actor trades a share at the daily `prices`, holds at most one at a time, and pays `fee` on
    each sale. Return the largest profit.
  a: |
    @cache
    def helper(i, holding):
        if i == len(prices):
            return 0
        change = prices[i] - fee if holding else -prices[i]
        return max(helper(i + 1, holding), change + helper(i + 1, not holding))
    return helper(0, False)
  b: |
    n = len(prices)
    table = [[0, 0] for _ in range(n + 1)]
    for i in range(n - 1, -1, -1):
        table[i][0] = max(table[i + 1][0], table[i + 1][1] - prices[i])
        table[i][1] = max(table[i + 1][1], table[i + 1][0] + prices[i] - fee)
    return table[0][0]

- name: fewest_mirrors
  setting: string
  ask: Return the fewest palindromes into which it can be cut.
  a: |
    table = {0: 0}
    def helper(i):
        if i in table:
            return table[i]
        best = i
        for j in range(i):
            if text[j:i] == text[j:i][::-1]:
                best = min(best, helper(j) + 1)
        table[i] = best
        return best
    return helper(len(text))
  b: |
    table = [0]
    for i in range(1, len(text) + 1):
        best = i
        for j in range(i):
            if text[j:i] == text[j:i][::-1]:
                best = min(best, table[j] + 1)
        table.append(best)
    return table[-1]

- name: count_tours
  setting: two_way
  args: {k: several}
  ask: Count the trips from $node 0 that use exactly `k` $edges, with repeats allowed.
  a: |
    table = {}
    def helper(node, d):
        if d == 0:
            return 1
        if (node, d) not in table:
            table[node, d] = sum(helper(nxt, d - 1) for nxt in edges[node])
        return table[node, d]
    return helper(0, k)
  b: |
    n = len(edges)
    table = [[1] * n] + [[0] * n for _ in range(k)]
    for d in range(1, k + 1):
        for node in range(n):
            table[d][node] = sum(table[d - 1][nxt] for nxt in edges[node])
    return table[k][0]

- name: fits_pattern
  setting: string
  args: {pattern: wildcard}
  returns: boolean
  ask: Return whether all of it matches `pattern`, in which "*" stands for any letters or none.
  a: |
    @cache
    def helper(i, j):
        if j == 0:
            return i == 0
        if pattern[j - 1] == "*":
            return helper(i, j - 1) or (i > 0 and helper(i - 1, j))
        return i > 0 and text[i - 1] == pattern[j - 1] and helper(i - 1, j - 1)
    return helper(len(text), len(pattern))
  b: |
    table = [[False] * (len(pattern) + 1) for _ in range(len(text) + 1)]
    table[0][0] = True
    for i in range(len(text) + 1):
        for j in range(1, len(pattern) + 1):
            if pattern[j - 1] == "*":
                table[i][j] = table[i][j - 1] or (i > 0 and table[i - 1][j])
            else:
                table[i][j] = i > 0 and text[i - 1] == pattern[j - 1] and table[i - 1][j - 1]
    return table[-1][-1]

- name: cheapest_descent
  setting: puzzle
  args: {rows: triangle}
  ask: >-
    A $actor descends the triangle of numbers `rows`. Each $move goes from column c to column c
    or c + 1 of the next row. Return the least total from the tip to the base.
  a: |
    @lru_cache(maxsize=None)
    def helper(r, c):
        if r == len(rows):
            return 0
        return rows[r][c] + min(helper(r + 1, c), helper(r + 1, c + 1))
    return helper(0, 0)
  b: |
    table = [0] * (len(rows) + 1)
    for r in range(len(rows) - 1, -1, -1):
        for c in range(r + 1):
            table[c] = rows[r][c] + min(table[c], table[c + 1])
    return table[0]

- name: count_orderings
  setting: containers
  args: {n: size, k: several}
  ask: >-
    Count the ways to line up `n` numbered $items so that exactly `k` pairs of them are out of
    order.
  a: |
    table = {}
    def helper(i, j):
        if i == 0:
            return int(j == 0)
        if (i, j) not in table:
            table[i, j] = sum(helper(i - 1, j - d) for d in range(min(i, j + 1)))
        return table[i, j]
    return helper(n, k)
  b: |
    table = [[0] * (k + 1) for _ in range(n + 1)]
    table[0][0] = 1
    for i in range(1, n + 1):
        for j in range(k + 1):
            table[i][j] = sum(table[i - 1][j - d] for d in range(min(i, j + 1)))
    return table[n][k]

- name: opener_wins
  setting: puzzle
  args: {n: amount}
  returns: boolean
  ask: >-
    A $actor and a rival take turns to remove a square number of stones from a pile of `n`.
    Whoever takes the last wins. Return whether the $actor, going first, can force a win.
  a: |
    table = {0: False}
    def helper(i):
        if i not in table:
            table[i] = False
            for j in range(1, isqrt(i) + 1):
                if not helper(i - j * j):
                    table[i] = True
        return table[i]
    return helper(n)
  b: |
    table = [False] * (n + 1)
    for i in range(1, n + 1):
        for j in range(1, isqrt(i) + 1):
            if not table[i - j * j]:
                table[i] = True
    return table[n]
