- name: best_bookings
  setting: puzzle
  args: {jobs: jobs}
  ask: >-
    A $actor is offered `jobs`, each as [start, end, pay], in order of their ends. One may start
    as another ends, but no sooner. Return the most pay possible.
  a: |
    table = [0] * len(jobs)
    for i, (start, end, pay) in enumerate(jobs):
        table[i] = pay
        for j in range(i):
            if jobs[j][1] <= start:
                table[i] = max(table[i], table[j] + pay)
    return max(table)
  b: |
    ends = [job[1] for job in jobs]
    table = [0]
    for start, end, pay in jobs:
        j = bisect_right(ends, start)
        table.append(max(table[-1], table[j] + pay))
    return table[-1]

- name: lightest_split
  setting: positive
  args: {k: few}
  ask: >-
    Cut the $periods into at most `k` consecutive parts. Return the least possible total $value of
    the largest part.
  a: |
    n = len(values)
    table = [0] + [float("inf")] * n
    for _ in range(k):
        for i in range(n, 0, -1):
            total = 0
            for j in range(i - 1, -1, -1):
                total += values[j]
                table[i] = min(table[i], max(table[j], total))
    return table[n]
  b: |
    left, right = max(values), sum(values)
    while left < right:
        mid = (left + right) // 2
        d, total = 1, 0
        for value in values:
            if total + value > mid:
                d, total = d + 1, 0
            total += value
        if d <= k:
            right = mid
        else:
            left = mid + 1
    return left

- name: fewest_drops
  setting: puzzle
  args: {floors: number}
  ask: >-
    A $actor drops two eggs to find the highest of `floors` floors, if any, from which an egg
    survives. Return the fewest drops that are always enough.
  a: |
    table = [0] * (floors + 1)
    for i in range(1, floors + 1):
        table[i] = i
        for j in range(1, i + 1):
            table[i] = min(table[i], max(j, table[i - j] + 1))
    return table[floors]
  b: |
    left, right = 0, floors
    while left < right:
        mid = (left + right) // 2
        if mid * (mid + 1) // 2 >= floors:
            right = mid
        else:
            left = mid + 1
    return left

- name: widest_spacing
  setting: line
  args: {k: two_to_four}
  ask: >-
    Choose `k` $spots, at least two, with the closest pair as far apart as can be. Return that gap.
  a: |
    n = len(spots)
    table = [[float("inf")] * n] + [[0] * n for _ in range(k - 1)]
    for d in range(1, k):
        for i in range(n):
            for j in range(i):
                gap = min(table[d - 1][j], spots[i] - spots[j])
                table[d][i] = max(table[d][i], gap)
    return max(table[-1])
  b: |
    left, right = 0, spots[-1] - spots[0]
    while left < right:
        mid = (left + right + 1) // 2
        d, cur = 1, spots[0]
        for spot in spots:
            if spot - cur >= mid:
                d, cur = d + 1, spot
        if d >= k:
            left = mid
        else:
            right = mid - 1
    return left

- name: lowest_ceiling
  setting: positive
  args: {k: few}
  ask: Choose `k` $periods, no two consecutive. Return the least possible highest $value among them.
  a: |
    n = len(values)
    table = [[0] + [float("inf")] * k for _ in range(n + 2)]
    for i in range(n - 1, -1, -1):
        for j in range(1, k + 1):
            table[i][j] = min(table[i + 1][j], max(values[i], table[i + 2][j - 1]))
    return table[0][k]
  b: |
    left, right = min(values), max(values)
    while left < right:
        mid = (left + right) // 2
        total = i = 0
        while i < len(values):
            if values[i] <= mid:
                total += 1
                i += 1
            i += 1
        if total >= k:
            right = mid
        else:
            left = mid + 1
    return left

- name: cheapest_permits
  setting: line
  args: {permits: offers}
  ask: >-
    A permit [length, price] from `permits` covers the positions from any x up to, but not
    including, x + length. Each kind can be bought again. Return the least cost of covering all.
  a: |
    n = len(spots)
    table = [0] + [float("inf")] * n
    for i in range(n):
        for j in range(i + 1):
            for length, price in permits:
                if spots[i] - spots[j] < length:
                    table[i + 1] = min(table[i + 1], table[j] + price)
    return table[n]
  b: |
    table = [0]
    for spot in spots:
        best = float("inf")
        for length, price in permits:
            j = bisect_right(spots, spot - length)
            best = min(best, table[j] + price)
        table.append(best)
    return table[-1]

- name: count_spaced_choices
  setting: line
  args: {gap: several}
  ask: Count the non-empty choices of $spots in which all are more than `gap` apart.
  a: |
    table = [1] * len(spots)
    for i in range(len(spots)):
        for j in range(i):
            if spots[i] - spots[j] > gap:
                table[i] += table[j]
    return sum(table)
  b: |
    table = [1]
    for spot in spots:
        j = bisect_left(spots, spot - gap)
        table.append(table[-1] + table[j])
    return table[-1] - 1

- name: count_batchings
  setting: positive
  args: {limit: amount}
  ask: Count the ways to cut the $periods into consecutive parts that each total at most `limit`.
  a: |
    n = len(values)
    table = [1] + [0] * n
    for i in range(1, n + 1):
        total = 0
        for j in range(i - 1, -1, -1):
            total += values[j]
            if total <= limit:
                table[i] += table[j]
    return table[n]
  b: |
    sums = [0, *accumulate(values)]
    table = [0, 1]
    for i in range(1, len(sums)):
        j = bisect_left(sums, sums[i] - limit)
        total = table[i] - table[j]
        table.append(table[i] + total)
    return total

- name: longest_shared
  setting: string
  args: {sample: long_word}
  ask: Return the length of its longest substring that also occurs in `sample`.
  a: |
    best = 0
    table = [[0] * (len(sample) + 1) for _ in range(len(text) + 1)]
    for i in range(len(text)):
        for j in range(len(sample)):
            if text[i] == sample[j]:
                table[i + 1][j + 1] = table[i][j] + 1
                best = max(best, table[i + 1][j + 1])
    return best
  b: |
    left, right = 0, len(text)
    while left < right:
        mid = (left + right + 1) // 2
        seen = {text[i:i + mid] for i in range(len(text) - mid + 1)}
        if any(sample[j:j + mid] in seen for j in range(len(sample))):
            left = mid
        else:
            right = mid - 1
    return left

- name: largest_square
  setting: map
  args: {grid: patchy_grid}
  ask: Return the side of the largest square that is all $free.
  a: |
    best = 0
    table = [[0] * (len(grid[0]) + 1) for _ in range(len(grid) + 1)]
    for i, row in enumerate(grid):
        for j, ch in enumerate(row):
            if ch == ".":
                table[i + 1][j + 1] = 1 + min(table[i][j], table[i][j + 1], table[i + 1][j])
                best = max(best, table[i + 1][j + 1])
    return best
  b: |
    left, right = 0, min(len(grid), len(grid[0]))
    while left < right:
        mid = (left + right + 1) // 2
        corners = product(range(len(grid) - mid + 1), range(len(grid[0]) - mid + 1))
        if any(all("#" not in row[j:j + mid] for row in grid[i:i + mid]) for i, j in corners):
            left = mid
        else:
            right = mid - 1
    return left

- name: soonest_finish
  setting: containers
  args: {times: positives, n: amount}
  ask: >-
    Worker i needs `times[i]` minutes to check one $item, and all work at once. Return the fewest
    minutes in which they can check `n` $items.
  a: |
    table = [0] + [float("inf")] * n
    for time in times:
        for i in range(n, 0, -1):
            for j in range(i):
                table[i] = min(table[i], max(table[j], (i - j) * time))
    return table[n]
  b: |
    left, right = 0, n * min(times)
    while left < right:
        mid = (left + right) // 2
        if sum(mid // time for time in times) >= n:
            right = mid
        else:
            left = mid + 1
    return left

- name: fewest_legs
  setting: line
  args: {reach: several}
  ask: >-
    One leg of a journey goes from a $spot to another at most `reach` further on. Return the
    fewest legs from the first $spot to the last, or -1.
  a: |
    n = len(spots)
    table = [0] + [n] * (n - 1)
    for i in range(1, n):
        for j in range(i):
            if spots[i] - spots[j] <= reach:
                table[i] = min(table[i], table[j] + 1)
    if table[-1] == n:
        return -1
    return table[-1]
  b: |
    total = i = 0
    while i < len(spots) - 1:
        j = bisect_right(spots, spots[i] + reach) - 1
        if j == i:
            return -1
        i = j
        total += 1
    return total

- name: matched_prefix
  setting: string
  args: {pattern: word}
  ask: Return the length of the longest prefix of `pattern` that deleting letters of it can leave.
  a: |
    table = [[0] * (len(pattern) + 1) for _ in range(len(text) + 1)]
    for i, ch in enumerate(text):
        for j in range(1, len(pattern) + 1):
            table[i + 1][j] = max(table[i][j], table[i + 1][j - 1])
            if ch == pattern[j - 1] and table[i][j - 1] == j - 1:
                table[i + 1][j] = j
    return table[-1][-1]
  b: |
    table = defaultdict(list)
    for i, ch in enumerate(text):
        table[ch].append(i)
    pos = -1
    for i, ch in enumerate(pattern):
        j = bisect_right(table[ch], pos)
        if j == len(table[ch]):
            return i
        pos = table[ch][j]
    return len(pattern)

- name: longest_odd_mirror
  setting: string
  ask: Return the length of its longest substring that is a palindrome of odd length.
  a: |
    n = len(text)
    best = 1
    table = [[i == j for j in range(n)] for i in range(n)]
    for i in range(n - 1, -1, -1):
        for j in range(i + 2, n, 2):
            table[i][j] = text[i] == text[j] and table[i + 1][j - 1]
            if table[i][j]:
                best = max(best, j - i + 1)
    return best
  b: |
    n = len(text)
    left, right = 0, (n - 1) // 2
    while left < right:
        mid = (left + right + 1) // 2
        pieces = (text[i - mid:i + mid + 1] for i in range(mid, n - mid))
        if any(piece == piece[::-1] for piece in pieces):
            left = mid
        else:
            right = mid - 1
    return 2 * left + 1

- name: least_reserve
  setting: signed
  args: {k: few}
  ask: >-
    Each $value is added to a reserve in turn, but up to `k` of them may be skipped. Return the
    least starting reserve with which it is never negative.
  a: |
    n = len(values)
    table = [[0] * (k + 1) for _ in range(n + 1)]
    for i in range(n - 1, -1, -1):
        for j in range(k + 1):
            table[i][j] = max(0, table[i + 1][j] - values[i])
            if j > 0:
                table[i][j] = min(table[i][j], table[i + 1][j - 1])
    return table[0][k]
  b: |
    left, right = 0, sum(abs(value) for value in values)
    while left < right:
        mid = (left + right) // 2
        total, d, todo = mid, 0, []
        for value in values:
            total += value
            heapq.heappush(todo, value)
            if total < 0:
                total -= heapq.heappop(todo)
                d += 1
        if d <= k:
            right = mid
        else:
            left = mid + 1
    return left
