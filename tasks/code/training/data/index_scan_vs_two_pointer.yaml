- name: count_mismatches
  setting: string
  ask: Return the fewest letters to change so that it reads the same backwards.
  a: |
    total = 0
    for i in range(len(text) // 2):
        if text[i] != text[-1 - i]:
            total += 1
    return total
  b: |
    total = 0
    i, j = 0, len(text) - 1
    while i < j:
        if text[i] != text[j]:
            total += 1
        i += 1
        j -= 1
    return total

- name: zeros_last
  setting: with_zeros
  returns: list
  ask: Return the $values with all zeros moved to the end, and the others in their order.
  a: |
    out = []
    for i in range(len(values)):
        if values[i] != 0:
            out.append(values[i])
    return out + [0] * (len(values) - len(out))
  b: |
    out = list(values)
    i = j = 0
    while j < len(out):
        if out[j] != 0:
            out[i], out[j] = out[j], out[i]
            i += 1
        j += 1
    return out

- name: has_gap
  setting: line
  args: {gap: few}
  returns: boolean
  ask: Return whether some two $spots are exactly `gap` apart, where `gap` is positive.
  a: |
    seen = set()
    for i in range(len(spots)):
        if spots[i] - gap in seen:
            return True
        seen.add(spots[i])
    return False
  b: |
    i = j = 0
    while j < len(spots):
        if spots[j] - spots[i] == gap:
            return True
        if spots[j] - spots[i] < gap:
            j += 1
        else:
            i += 1
    return False

- name: longest_climb
  setting: signed
  args: {values: drifting}
  ask: Return the greatest number of consecutive $periods over which the $value keeps rising.
  a: |
    best = total = 1
    for i in range(1, len(values)):
        if values[i] > values[i - 1]:
            total += 1
        else:
            total = 1
        best = max(best, total)
    return best
  b: |
    best = i = 0
    while i < len(values):
        j = i + 1
        while j < len(values) and values[j] > values[j - 1]:
            j += 1
        best = max(best, j - i)
        i = j
    return best

- name: flip_words
  setting: string
  args: {text: hyphenated}
  returns: text
  ask: Hyphens divide it into words. Return it with each word reversed where it stands.
  a: |
    out = []
    cur = ""
    for i in range(len(text)):
        if text[i] == "-":
            out.append(cur)
            cur = ""
        else:
            cur = text[i] + cur
    return "-".join(out + [cur])
  b: |
    out = []
    i = 0
    while i <= len(text):
        j = i
        while j < len(text) and text[j] != "-":
            j += 1
        out.append(text[i:j][::-1])
        i = j + 1
    return "-".join(out)

- name: reverse_vowels
  setting: string
  args: {text: wide_word}
  returns: text
  ask: Return it with its vowels (a, e, i, o, u) in reverse order, and other letters unmoved.
  a: |
    out = list(text)
    todo = [ch for ch in text if ch in "aeiou"]
    for i in range(len(out)):
        if out[i] in "aeiou":
            out[i] = todo.pop()
    return "".join(out)
  b: |
    out = list(text)
    left, right = 0, len(out) - 1
    while left < right:
        if out[left] not in "aeiou":
            left += 1
        elif out[right] not in "aeiou":
            right -= 1
        else:
            out[left], out[right] = out[right], out[left]
            left += 1
            right -= 1
    return "".join(out)

- name: trapped_water
  setting: with_zeros
  ask: Drawn as touching bars of width 1, the $values could hold rain. Return how much.
  a: |
    tops = list(accumulate(reversed(values), max))
    total = best = 0
    for i in range(len(values)):
        best = max(best, values[i])
        total += min(best, tops[-1 - i]) - values[i]
    return total
  b: |
    left, right = 0, len(values) - 1
    total = best = 0
    while left < right:
        cur = min(values[left], values[right])
        best = max(best, cur)
        total += best - cur
        if values[left] < values[right]:
            left += 1
        else:
            right -= 1
    return total

- name: count_exact_spans
  setting: positive
  args: {goal: amount}
  ask: Count the spans of consecutive $periods whose $values add up to `goal`, which is positive.
  a: |
    seen = {0}
    out = total = 0
    for i in range(len(values)):
        total += values[i]
        if total - goal in seen:
            out += 1
        seen.add(total)
    return out
  b: |
    out = total = i = 0
    for j in range(len(values)):
        total += values[j]
        while total > goal:
            total -= values[i]
            i += 1
        if total == goal:
            out += 1
    return out

- name: shared_positions
  setting: line
  args: {cameras: ascending}
  returns: list
  ask: Cameras stand at the increasing positions `cameras`. Return the positions that have both.
  a: |
    out = []
    seen = set(cameras)
    for i in range(len(spots)):
        if spots[i] in seen:
            out.append(spots[i])
    return out
  b: |
    out = []
    i = j = 0
    while i < len(spots) and j < len(cameras):
        if spots[i] < cameras[j]:
            i += 1
        elif spots[i] > cameras[j]:
            j += 1
        else:
            out.append(spots[i])
            i += 1
            j += 1
    return out

- name: totals_between_zeros
  setting: with_zeros
  returns: list
  ask: Zeros divide the $periods into spells. Return the total $value of each spell, in order.
  a: |
    out = []
    total = 0
    for i in range(len(values)):
        total += values[i]
        if total and (values[i] == 0 or i == len(values) - 1):
            out.append(total)
            total = 0
    return out
  b: |
    out = []
    i = 0
    while i < len(values):
        j = i
        while j < len(values) and values[j] != 0:
            j += 1
        if j > i:
            out.append(sum(values[i:j]))
        i = j + 1
    return out

- name: fold_order
  setting: positive
  returns: list
  ask: Return the $values in the order first, last, second, second to last, and so on.
  a: |
    out = []
    for i in range(len(values)):
        if i % 2 == 0:
            out.append(values[i // 2])
        else:
            out.append(values[-1 - i // 2])
    return out
  b: |
    out = []
    left, right = 0, len(values) - 1
    while left <= right:
        out.append(values[left])
        if left < right:
            out.append(values[right])
        left += 1
        right -= 1
    return out

- name: count_clusters
  setting: line
  args: {reach: several}
  ask: >-
    A crew based at a $spot serves it and all up to `reach` further on. Return the fewest crews
    that serve every $spot.
  a: |
    total = 0
    limit = float("-inf")
    for i in range(len(spots)):
        if spots[i] > limit:
            total += 1
            limit = spots[i] + reach
    return total
  b: |
    total = i = 0
    while i < len(spots):
        j = i
        while j < len(spots) and spots[j] <= spots[i] + reach:
            j += 1
        total += 1
        i = j
    return total

- name: count_quiet_spans
  setting: positive
  args: {limit: several}
  ask: Count the spans of consecutive $periods in which no $value is above `limit`.
  a: |
    total = cur = 0
    for i in range(len(values)):
        if values[i] <= limit:
            cur += 1
        else:
            cur = 0
        total += cur
    return total
  b: |
    total = left = 0
    while left < len(values):
        right = left
        while right < len(values) and values[right] <= limit:
            right += 1
            total += right - left
        left = right + 1
    return total

- name: tightest_group
  setting: line
  args: {k: two_to_four}
  ask: Return the length of the shortest stretch of the $line that holds `k` $spots.
  a: |
    best = spots[-1] - spots[0]
    for i in range(len(spots) - k + 1):
        cur = spots[i + k - 1] - spots[i]
        best = min(best, cur)
    return best
  b: |
    best = spots[-1] - spots[0]
    left = 0
    for right in range(len(spots)):
        while right - left + 1 >= k:
            best = min(best, spots[right] - spots[left])
            left += 1
    return best

- name: longest_even_ends
  setting: positive
  ask: >-
    Some first $periods and some last ones, with none in common, have the same total $value.
    Return the largest such total, or 0.
  a: |
    seen = set(accumulate(values))
    limit = sum(values)
    best = total = 0
    for i in range(len(values)):
        total += values[i]
        if 2 * total <= limit and limit - total in seen:
            best = total
    return best
  b: |
    left, right = 0, len(values) - 1
    best = x = y = 0
    while left <= right:
        if x <= y:
            x += values[left]
            left += 1
        else:
            y += values[right]
            right -= 1
        if x == y:
            best = x
    return best
