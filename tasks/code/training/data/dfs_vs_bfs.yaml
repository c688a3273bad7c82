- name: can_avoid
  setting: two_way
  args: {goal: other_node, closed: inner_nodes}
  returns: boolean
  ask: Those in `closed`, never 0, cannot be entered. Return whether `goal` can be reached from 0.
  a: |
    seen = set(closed)
    def helper(node):
        if node in seen:
            return False
        seen.add(node)
        return node == goal or any(helper(nxt) for nxt in edges[node])
    return helper(0)
  b: |
    seen = set(closed) | {0}
    todo = deque([0])
    while todo:
        node = todo.popleft()
        if node == goal:
            return True
        for nxt in edges[node]:
            if nxt not in seen:
                seen.add(nxt)
                todo.append(nxt)
    return False

- name: cut_off
  setting: one_way
  args: {start: node}
  returns: list
  ask: Return the $nodes that cannot be reached from `start`, in increasing order.
  a: |
    seen = {start}
    todo = [start]
    while todo:
        node = todo.pop()
        for nxt in edges[node]:
            if nxt not in seen:
                seen.add(nxt)
                todo.append(nxt)
    return [i for i in range(len(edges)) if i not in seen]
  b: |
    seen = {start}
    todo = deque([start])
    while todo:
        node = todo.popleft()
        for nxt in edges[node]:
            if nxt not in seen:
                seen.add(nxt)
                todo.append(nxt)
    return [i for i in range(len(edges)) if i not in seen]

- name: longest_chain
  setting: hierarchy
  ask: Return the number of $nodes in the longest chain from the top down.
  a: |
    def helper(node):
        best = 0
        for nxt in children[node]:
            best = max(best, helper(nxt))
        return best + 1
    return helper(0)
  b: |
    todo = deque([0])
    best = 0
    while todo:
        best += 1
        for _ in range(len(todo)):
            node = todo.popleft()
            todo.extend(children[node])
    return best

- name: count_standouts
  setting: hierarchy
  args: {ranks: positives}
  ask: The rank of $node i is `ranks[i]`. Count the $nodes that no $node above them outranks.
  a: |
    def helper(node, best):
        total = int(ranks[node] >= best)
        for nxt in children[node]:
            total += helper(nxt, max(best, ranks[node]))
        return total
    return helper(0, 0)
  b: |
    total = 0
    todo = deque([(0, 0)])
    while todo:
        node, best = todo.popleft()
        total += ranks[node] >= best
        for nxt in children[node]:
            todo.append((nxt, max(best, ranks[node])))
    return total

- name: can_land_on_zero
  setting: with_zeros
  args: {start: node}
  returns: boolean
  ask: >-
    From any $period you may jump forward or back by exactly its $value, staying in the list.
    Return whether a $value of zero can be reached from position `start`.
  a: |
    seen = set()
    def helper(i):
        if not 0 <= i < len(values) or i in seen:
            return False
        seen.add(i)
        return values[i] == 0 or helper(i + values[i]) or helper(i - values[i])
    return helper(start)
  b: |
    seen = {start}
    todo = deque([start])
    while todo:
        i = todo.popleft()
        if values[i] == 0:
            return True
        for j in (i + values[i], i - values[i]):
            if 0 <= j < len(values) and j not in seen:
                seen.add(j)
                todo.append(j)
    return False

- name: outline_length
  setting: map
  ask: >-
    Return the perimeter, holes included, of the patch of $free joined to that cell through
    shared sides.
  a: |
    seen = set()
    def helper(r, c):
        if not (0 <= r < len(grid) and 0 <= c < len(grid[0])) or grid[r][c] == "#":
            return 1
        if (r, c) in seen:
            return 0
        seen.add((r, c))
        return helper(r + 1, c) + helper(r - 1, c) + helper(r, c + 1) + helper(r, c - 1)
    return helper(0, 0)
  b: |
    seen = {(0, 0)}
    todo = deque([(0, 0)])
    total = 0
    while todo:
        r, c = todo.popleft()
        for x, y in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)):
            if not (0 <= x < len(grid) and 0 <= y < len(grid[0])) or grid[x][y] == "#":
                total += 1
            elif (x, y) not in seen:
                seen.add((x, y))
                todo.append((x, y))
    return total

- name: can_measure
  setting: puzzle
  args: {small: several, large: amount, goal: amount}
  returns: boolean
  ask: >-
    A $actor has empty jugs of `small` and `large` litres. Each $move fills one, empties one, or
    pours one into the other as far as possible. Return whether a jug can hold `goal` litres.
  a: |
    seen = set()
    def helper(x, y):
        if (x, y) in seen:
            return False
        seen.add((x, y))
        i, j = min(x, large - y), min(y, small - x)
        fresh = (small, y), (x, large), (0, y), (x, 0), (x - i, y + i), (x + j, y - j)
        return goal in (x, y) or any(helper(*nxt) for nxt in fresh)
    return helper(0, 0)
  b: |
    seen = {(0, 0)}
    todo = deque(seen)
    while todo:
        x, y = todo.popleft()
        if goal in (x, y):
            return True
        i, j = min(x, large - y), min(y, small - x)
        for nxt in (small, y), (x, large), (0, y), (x, 0), (x - i, y + i), (x + j, y - j):
            if nxt not in seen:
                seen.add(nxt)
                todo.append(nxt)
    return False

- name: smooth_numbers
  setting: puzzle
  args: {limit: number}
  returns: list
  ask: >-
    A $actor may only write numbers whose neighbouring digits differ by exactly 1. Return all
    such numbers from 1 to `limit`, in increasing order.
  a: |
    out = []
    def helper(cur):
        if cur <= limit:
            out.append(cur)
            for nxt in (cur % 10 - 1, cur % 10 + 1):
                if 0 <= nxt <= 9:
                    helper(cur * 10 + nxt)
    for i in range(1, 10):
        helper(i)
    return sorted(out)
  b: |
    out = []
    todo = deque(range(1, 10))
    while todo:
        cur = todo.popleft()
        if cur <= limit:
            out.append(cur)
            for nxt in (cur % 10 - 1, cur % 10 + 1):
                if 0 <= nxt <= 9:
                    todo.append(cur * 10 + nxt)
    return out

- name: count_shuffles
  setting: string
  args: {text: short_word}
  ask: Count its distinct rearrangements in which no letter stands next to an equal one.
  a: |
    def helper(prev, rest):
        if not rest:
            return 1
        total = 0
        for ch in set(rest) - {prev}:
            total += helper(ch, rest.replace(ch, "", 1))
        return total
    return helper("", text)
  b: |
    total = 0
    todo = deque([("", text)])
    while todo:
        prev, rest = todo.popleft()
        if not rest:
            total += 1
        for ch in set(rest) - {prev}:
            todo.append((ch, rest.replace(ch, "", 1)))
    return total

- name: count_routes
  setting: two_way
  args: {goal: other_node}
  ask: Count the routes from $node 0 to $node `goal` that enter no $node twice.
  a: |
    total = 0
    todo = [[0]]
    while todo:
        cur = todo.pop()
        if cur[-1] == goal:
            total += 1
            continue
        for nxt in edges[cur[-1]]:
            if nxt not in cur:
                todo.append(cur + [nxt])
    return total
  b: |
    total = 0
    todo = deque([[0]])
    while todo:
        cur = todo.popleft()
        if cur[-1] == goal:
            total += 1
            continue
        for nxt in edges[cur[-1]]:
            if nxt not in cur:
                todo.append(cur + [nxt])
    return total

- name: buildable_prefix
  setting: string
  args: {pieces: pieces}
  ask: Return the length of its longest prefix that is made of strings in `pieces`, with repeats.
  a: |
    seen = set()
    def helper(pos):
        seen.add(pos)
        for piece in pieces:
            nxt = pos + len(piece)
            if text.startswith(piece, pos) and nxt not in seen:
                helper(nxt)
    helper(0)
    return max(seen)
  b: |
    seen = {0}
    todo = deque([0])
    while todo:
        pos = todo.popleft()
        for piece in pieces:
            nxt = pos + len(piece)
            if text.startswith(piece, pos) and nxt not in seen:
                seen.add(nxt)
                todo.append(nxt)
    return max(seen)

- name: innermost_total
  setting: nested
  ask: Return the total $measure of the $items that lie inside the greatest number of $groups.
  a: |
    table = Counter()
    def helper(cur, d):
        for item in cur:
            if isinstance(item, list):
                helper(item, d + 1)
            else:
                table[d] += item
    helper(group, 0)
    return table[max(table)]
  b: |
    todo = deque(group)
    while todo:
        total = 0
        for _ in range(len(todo)):
            item = todo.popleft()
            if isinstance(item, list):
                todo.extend(item)
            else:
                total += item
    return total

- name: full_numbers
  setting: hierarchy
  returns: list
  ask: >-
    The top $node has the code "1", and the k-th under the code c has the code "c.k", counting
    from 1. Return the code of every $node, from $node 0 on.
  a: |
    out = [""] * len(children)
    def helper(node, code):
        out[node] = code
        for i, nxt in enumerate(children[node], 1):
            helper(nxt, code + "." + str(i))
    helper(0, "1")
    return out
  b: |
    out = [""] * len(children)
    todo = deque([(0, "1")])
    while todo:
        node, code = todo.popleft()
        out[node] = code
        for i, nxt in enumerate(children[node], 1):
            todo.append((nxt, code + "." + str(i)))
    return out

- name: smallest_form
  setting: string
  args: {k: few}
  returns: text
  ask: >-
    Any number of times, you may reverse it or move its first `k` letters to the end. Return the
    alphabetically first string that can result.
  a: |
    seen = {text}
    todo = [text]
    while todo:
        cur = todo.pop()
        for nxt in (cur[::-1], cur[k:] + cur[:k]):
            if nxt not in seen:
                seen.add(nxt)
                todo.append(nxt)
    return min(seen)
  b: |
    seen = {text}
    todo = [text]
    while todo:
        fresh = []
        for cur in todo:
            for nxt in (cur[::-1], cur[k:] + cur[:k]):
                if nxt not in seen:
                    seen.add(nxt)
                    fresh.append(nxt)
        todo = fresh
    return min(seen)

- name: biggest_cascade
  setting: line
  args: {ranges: positives}
  ask: >-
    An alarm at $spot i sets off every $spot within `ranges[i]` of it, and so on. Return the most
    $spots that end up alarmed if you set off just one.
  a: |
    def helper(i, seen):
        seen.add(i)
        for j, spot in enumerate(spots):
            if j not in seen and abs(spot - spots[i]) <= ranges[i]:
                helper(j, seen)
        return len(seen)
    return max(helper(i, set()) for i in range(len(spots)))
  b: |
    best = 0
    for start in range(len(spots)):
        seen = {start}
        todo = deque([start])
        while todo:
            i = todo.popleft()
            for j, spot in enumerate(spots):
                if j not in seen and abs(spot - spots[i]) <= ranges[i]:
                    seen.add(j)
                    todo.append(j)
        best = max(best, len(seen))
    return best
