- name: count_matching_pairs
  setting: positive
  args: {goal: several}
  ask: Count the pairs of $periods whose $values add up to `goal`.
  a: |
    total = 0
    for i in range(len(values)):
        for j in range(i):
            if values[i] + values[j] == goal:
                total += 1
    return total
  b: |
    total = 0
    seen = Counter()
    for i in range(len(values)):
        total += seen[goal - values[i]]
        seen[values[i]] += 1
    return total

- name: best_stretch
  setting: signed
  ask: Return the largest total $value over one or more consecutive $periods.
  a: |
    best = values[0]
    for i in range(len(values)):
        total = 0
        for value in values[i:]:
            total += value
            best = max(best, total)
    return best
  b: |
    best = values[0]
    total = 0
    for value in values:
        total = max(total, 0) + value
        best = max(best, total)
    return best

- name: biggest_drop
  setting: signed
  ask: Return the biggest fall in $value from any $period to a later one, or 0 if there is none.
  a: |
    best = 0
    for i in range(len(values)):
        for j in range(i + 1, len(values)):
            best = max(best, values[i] - values[j])
    return best
  b: |
    best = 0
    cur = values[0]
    for i in range(len(values)):
        cur = max(cur, values[i])
        best = max(best, cur - values[i])
    return best

- name: first_loner
  setting: string
  ask: Return the position, from 0, of the first letter that occurs only once, or -1.
  a: |
    for i, ch in enumerate(text):
        total = 0
        for nxt in text:
            if nxt == ch:
                total += 1
        if total == 1:
            return i
    return -1
  b: |
    table = {}
    for ch in text:
        table[ch] = table.get(ch, 0) + 1
    for i, ch in enumerate(text):
        if table[ch] == 1:
            return i
    return -1

- name: products_of_others
  setting: positive
  returns: list
  ask: For each $period, return the product of the $values of all the other $periods.
  a: |
    out = [1] * len(values)
    for i in range(len(values)):
        for j in range(len(values)):
            if j != i:
                out[i] *= values[j]
    return out
  b: |
    out = [1] * len(values)
    for i in range(1, len(values)):
        out[i] = out[i - 1] * values[i - 1]
    total = 1
    for j in range(len(values) - 1, -1, -1):
        out[j] *= total
        total *= values[j]
    return out

- name: count_divisible_spans
  setting: positive
  args: {k: several}
  ask: Count the spans of consecutive $periods whose total $value is a multiple of `k`.
  a: |
    out = 0
    for i in range(len(values)):
        total = 0
        for j in range(i, len(values)):
            total += values[j]
            if total % k == 0:
                out += 1
    return out
  b: |
    out = total = 0
    seen = {0: 1}
    for i in range(len(values)):
        total = (total + values[i]) % k
        out += seen.get(total, 0)
        seen[total] = seen.get(total, 0) + 1
    return out

- name: longest_varied
  setting: string
  args: {text: wide_word}
  ask: Return the length of its longest substring in which no letter repeats.
  a: |
    best = 0
    for i in range(len(text)):
        seen = set()
        for ch in text[i:]:
            if ch in seen:
                break
            seen.add(ch)
        best = max(best, len(seen))
    return best
  b: |
    best = j = 0
    seen = {}
    for i, ch in enumerate(text):
        if ch in seen:
            j = max(j, seen[ch] + 1)
        seen[ch] = i
        best = max(best, i - j + 1)
    return best

- name: fairest_split
  setting: signed
  ask: >-
    Cut the $periods into an earlier and a later part, neither empty. Return the least possible
    difference between the totals of the two.
  a: |
    best = float("inf")
    for i in range(1, len(values)):
        total = 0
        for j, value in enumerate(values):
            total += value if j < i else -value
        best = min(best, abs(total))
    return best
  b: |
    best = float("inf")
    total = sum(values)
    for value in values[:-1]:
        total -= 2 * value
        best = min(best, abs(total))
    return best

- name: longest_ladder
  setting: positive
  ask: Return the length of the longest range of consecutive integers that all occur as $values.
  a: |
    best = 0
    seen = sorted(values)
    for value in seen:
        cur = value
        for nxt in seen:
            if nxt == cur:
                cur += 1
        best = max(best, cur - value)
    return best
  b: |
    best = 0
    seen = set(values)
    for value in seen:
        if value - 1 not in seen:
            cur = value
            while cur in seen:
                cur += 1
            best = max(best, cur - value)
    return best

- name: worst_period
  setting: signed
  args: {k: few}
  ask: Return the least total $value over `k` consecutive $periods.
  a: |
    best = float("inf")
    for i in range(len(values) - k + 1):
        total = 0
        for j in range(i, i + k):
            total += values[j]
        best = min(best, total)
    return best
  b: |
    total = sum(values[:k])
    best = total
    for i in range(k, len(values)):
        total += values[i] - values[i - k]
        best = min(best, total)
    return best

- name: total_separation
  setting: line
  ask: Return the sum of the distances between all pairs of $spots.
  a: |
    out = 0
    for i, spot in enumerate(spots):
        for nxt in spots[i + 1:]:
            out += nxt - spot
    return out
  b: |
    out = total = 0
    for i, spot in enumerate(spots):
        out += i * spot - total
        total += spot
    return out

- name: largest_screen
  setting: line
  args: {heights: positives}
  ask: >-
    A pole of height `heights[i]` stands at $spot i. A screen between two poles is as high as the
    shorter. Return the largest area of one screen.
  a: |
    best = 0
    for i in range(len(spots)):
        for j in range(i + 1, len(spots)):
            area = (spots[j] - spots[i]) * min(heights[i], heights[j])
            best = max(best, area)
    return best
  b: |
    best = 0
    i, j = 0, len(spots) - 1
    while i < j:
        area = (spots[j] - spots[i]) * min(heights[i], heights[j])
        best = max(best, area)
        if heights[i] < heights[j]:
            i += 1
        else:
            j -= 1
    return best

- name: count_covers
  setting: containers
  args: {n: size, spans: spans}
  returns: list
  ask: >-
    There are `n` $items numbered from 0. Each pair in `spans` marks the $items from its first
    number to its second, both included. Return how often each $item is marked.
  a: |
    out = [0] * n
    for i in range(n):
        for left, right in spans:
            if left <= i <= right:
                out[i] += 1
    return out
  b: |
    out = [0] * (n + 1)
    for left, right in spans:
        out[left] += 1
        out[right + 1] -= 1
    for i in range(1, n):
        out[i] += out[i - 1]
    return out[:n]

- name: first_safe_start
  setting: signed
  ask: >-
    The $periods repeat in a cycle. Return the first position, from 0, at which a full cycle can
    begin without its total so far ever being negative, or -1.
  a: |
    for i in range(len(values)):
        total = 0
        for j in range(len(values)):
            total += values[(i + j) % len(values)]
            if total < 0:
                break
        else:
            return i
    return -1
  b: |
    if sum(values) < 0:
        return -1
    j = total = 0
    for i in range(len(values)):
        total += values[i]
        if total < 0:
            j, total = i + 1, 0
    return j

- name: total_variety
  setting: string
  ask: Add up the number of different letters in each of its substrings, and return the sum.
  a: |
    total = 0
    for i in range(len(text)):
        seen = set()
        for ch in text[i:]:
            seen.add(ch)
            total += len(seen)
    return total
  b: |
    total = 0
    seen = {}
    for i, ch in enumerate(text):
        total += (i - seen.get(ch, -1)) * (len(text) - i)
        seen[ch] = i
    return total
