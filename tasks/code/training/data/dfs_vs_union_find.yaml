- name: count_possible_trips
  setting: links
  args: {trips: links}
  ask: Count the pairs in `trips` whose two $nodes can reach each other.
  a: |
    def helper(node, goal, seen):
        if node == goal:
            return True
        seen.add(node)
        for x, y in edges:
            nxt = y if x == node else x
            if node in (x, y) and nxt not in seen and helper(nxt, goal, seen):
                return True
        return False
    return sum(helper(x, y, set()) for x, y in trips)
  b: |
    label = list(range(n))
    def helper(node):
        while label[node] != node:
            label[node] = label[label[node]]
            node = label[node]
        return node
    for x, y in edges:
        label[helper(x)] = helper(y)
    return sum(helper(x) == helper(y) for x, y in trips)

- name: count_separated_pairs
  setting: two_way
  ask: Count the pairs of $nodes that cannot reach each other.
  a: |
    seen = set()
    def helper(node):
        if node in seen:
            return 0
        seen.add(node)
        return 1 + sum(helper(nxt) for nxt in edges[node])
    sizes = [helper(node) for node in range(len(edges))]
    return sum(i * (len(edges) - i) for i in sizes) // 2
  b: |
    label = list(range(len(edges)))
    def helper(node):
        if label[node] != node:
            label[node] = helper(label[node])
        return label[node]
    for node in range(len(edges)):
        for nxt in edges[node]:
            label[helper(node)] = helper(nxt)
    sizes = Counter(helper(node) for node in range(len(edges)))
    return sum(i * (len(edges) - i) for i in sizes.values()) // 2

- name: first_spare
  setting: links
  args: {edges: many_links}
  ask: >-
    They open in that order. Return the position, from 0, of the first $edge whose ends could
    already reach each other, or -1.
  a: |
    table = [[] for _ in range(n)]
    def helper(node, prev, goal):
        return node == goal or any(helper(nxt, node, goal) for nxt in table[node] if nxt != prev)
    for i, (x, y) in enumerate(edges):
        if helper(x, -1, y):
            return i
        table[x].append(y)
        table[y].append(x)
    return -1
  b: |
    table = list(range(n))
    def helper(node):
        while table[node] != node:
            node = table[node]
        return node
    for i, (x, y) in enumerate(edges):
        x, y = helper(x), helper(y)
        if x == y:
            return i
        table[x] = y
    return -1

- name: plainest_spelling
  setting: string
  args: {text: wide_word, swaps: letter_pairs}
  returns: text
  ask: >-
    The two letters of each pair in `swaps` may replace each other, any number of times. Return
    the alphabetically first string that can result.
  a: |
    label = {}
    def helper(ch, best):
        label[ch] = best
        for pair in swaps:
            for nxt in pair:
                if ch in pair and nxt not in label:
                    helper(nxt, best)
    for ch in sorted(text + "".join(swaps)):
        if ch not in label:
            helper(ch, ch)
    return "".join(label[ch] for ch in text)
  b: |
    label = {ch: ch for ch in text + "".join(swaps)}
    def helper(ch):
        while label[ch] != ch:
            ch = label[ch]
        return ch
    for x, y in swaps:
        x, y = helper(x), helper(y)
        label[max(x, y)] = min(x, y)
    return "".join(helper(ch) for ch in text)

- name: best_arrangement
  setting: two_way
  args: {loads: positives}
  returns: list
  ask: >-
    The load in $node i is `loads[i]`, and joined $nodes may swap loads any number of times.
    Return the lexicographically smallest list of loads that can result.
  a: |
    label = {}
    def helper(node, start):
        if node not in label:
            label[node] = start
            for nxt in edges[node]:
                helper(nxt, start)
    table = defaultdict(list)
    for node, load in enumerate(loads):
        helper(node, node)
        table[label[node]].append(load)
    for cur in table.values():
        cur.sort(reverse=True)
    return [table[label[node]].pop() for node in range(len(loads))]
  b: |
    label = list(range(len(edges)))
    def helper(node):
        if label[node] != node:
            label[node] = helper(label[node])
        return label[node]
    for node in range(len(edges)):
        for nxt in edges[node]:
            label[helper(node)] = helper(nxt)
    table = defaultdict(list)
    for node, load in enumerate(loads):
        table[helper(node)].append(load)
    for cur in table.values():
        cur.sort(reverse=True)
    return [table[helper(node)].pop() for node in range(len(loads))]

- name: cheapest_supply
  setting: two_way
  args: {prices: positives}
  ask: >-
    A generator in $node i costs `prices[i]` and powers every $node that can be reached from it.
    Return the least cost of powering all.
  a: |
    seen = set()
    def helper(node):
        seen.add(node)
        best = prices[node]
        for nxt in edges[node]:
            if nxt not in seen:
                best = min(best, helper(nxt))
        return best
    return sum(helper(node) for node in range(len(edges)) if node not in seen)
  b: |
    label = list(range(len(edges)))
    def helper(node):
        while label[node] != node:
            node = label[node]
        return node
    for node in range(len(edges)):
        for nxt in edges[node]:
            x, y = helper(node), helper(nxt)
            if prices[x] > prices[y]:
                x, y = y, x
            label[y] = x
    return sum(prices[node] for node in range(len(edges)) if label[node] == node)

- name: count_vital
  setting: links
  ask: Count the $edges whose loss would leave their two ends unable to reach each other.
  a: |
    total = 0
    for i, (start, goal) in enumerate(edges):
        seen = {start}
        todo = [start]
        while todo:
            node = todo.pop()
            for x, y in edges[:i] + edges[i + 1:]:
                nxt = y if x == node else x
                if node in (x, y) and nxt not in seen:
                    seen.add(nxt)
                    todo.append(nxt)
        total += goal not in seen
    return total
  b: |
    def helper(label, node):
        while label[node] != node:
            node = label[node]
        return node
    total = 0
    for i, (start, goal) in enumerate(edges):
        label = list(range(n))
        for x, y in edges[:i] + edges[i + 1:]:
            label[helper(label, x)] = helper(label, y)
        total += helper(label, start) != helper(label, goal)
    return total

- name: lowest_clearance
  setting: two_way
  args: {risks: positives, goal: other_node}
  ask: >-
    The risk of $node i is `risks[i]`. Return the least possible highest risk on a route from
    $node 0 to $node `goal`, or -1.
  a: |
    def helper(node, limit, seen):
        if node in seen or risks[node] > limit:
            return False
        seen.add(node)
        return node == goal or any(helper(nxt, limit, seen) for nxt in edges[node])
    for limit in sorted(risks):
        if helper(0, limit, set()):
            return limit
    return -1
  b: |
    label = list(range(len(edges)))
    def helper(node):
        if label[node] != node:
            label[node] = helper(label[node])
        return label[node]
    for node in sorted(range(len(edges)), key=lambda i: risks[i]):
        for nxt in edges[node]:
            if risks[nxt] <= risks[node]:
                label[helper(nxt)] = helper(node)
        if helper(0) == helper(goal):
            return risks[node]
    return -1

- name: least_upkeep
  setting: links
  args: {edges: many_links, prices: many_positives}
  ask: >-
    Keeping $edge i open costs `prices[i]`. Return the least cost at which all $nodes that can
    reach each other now still can.
  a: |
    table = [[] for _ in range(n)]
    def helper(node, seen):
        seen.add(node)
        for nxt in table[node]:
            if nxt not in seen:
                helper(nxt, seen)
        return seen
    total = 0
    for price, (x, y) in sorted(zip(prices, edges)):
        if y not in helper(x, set()):
            table[x].append(y)
            table[y].append(x)
            total += price
    return total
  b: |
    table = list(range(n))
    def helper(node):
        if table[node] != node:
            table[node] = helper(table[node])
        return table[node]
    total = 0
    for price, (x, y) in sorted(zip(prices, edges)):
        x, y = helper(x), helper(y)
        if x != y:
            table[x] = y
            total += price
    return total

- name: rounds_to_restore
  setting: containers
  args: {order: permutation}
  ask: >-
    A shuffle moves the $item at position i to position `order[i]`. Return how many shuffles bring
    every $item back for the first time.
  a: |
    seen = set()
    def helper(i):
        if i in seen:
            return 0
        seen.add(i)
        return 1 + helper(order[i])
    sizes = [helper(i) for i in range(len(order)) if i not in seen]
    return lcm(*sizes)
  b: |
    label = list(range(len(order)))
    def helper(i):
        while label[i] != i:
            i = label[i]
        return i
    for i, j in enumerate(order):
        label[helper(i)] = helper(j)
    sizes = Counter(helper(i) for i in range(len(order)))
    return lcm(*sizes.values())

- name: heights_agree
  setting: links
  args: {rises: rises}
  returns: boolean
  ask: >-
    A survey says that $edge i climbs by `rises[i]` from its first $node to its second. Return
    whether all of it can be true.
  a: |
    table = {}
    def helper(node, d):
        if node in table:
            return table[node] == d
        table[node] = d
        for (x, y), rise in zip(edges, rises):
            if x == node and not helper(y, d + rise):
                return False
            if y == node and not helper(x, d - rise):
                return False
        return True
    return all(node in table or helper(node, 0) for node in range(n))
  b: |
    label = list(range(n))
    table = [0] * n
    def helper(node):
        d = 0
        while label[node] != node:
            d += table[node]
            node = label[node]
        return node, d
    for (x, y), rise in zip(edges, rises):
        x, i = helper(x)
        y, j = helper(y)
        if x != y:
            label[y] = x
            table[y] = i + rise - j
        elif j - i != rise:
            return False
    return True

- name: spans_map
  setting: map
  returns: boolean
  ask: Return whether the $blocked forms a chain from the top row to the bottom, corners counting.
  a: |
    cells = {(r, c) for r, row in enumerate(grid) for c, ch in enumerate(row) if ch == "#"}
    todo = [cur for cur in cells if cur[0] == 0]
    seen = set(todo)
    while todo:
        r, c = todo.pop()
        for nxt in product((r - 1, r, r + 1), (c - 1, c, c + 1)):
            if nxt in cells and nxt not in seen:
                seen.add(nxt)
                todo.append(nxt)
    return any(r == len(grid) - 1 for r, c in seen)
  b: |
    cells = {(r, c) for r, row in enumerate(grid) for c, ch in enumerate(row) if ch == "#"}
    label = {cur: cur for cur in cells}
    def helper(cur):
        while label[cur] != cur:
            cur = label[cur]
        return cur
    for r, c in cells:
        for nxt in product((r - 1, r, r + 1), (c - 1, c, c + 1)):
            if nxt in cells:
                label[helper(nxt)] = helper((r, c))
    tops = {helper(cur) for cur in cells if cur[0] == 0}
    return any(helper(cur) in tops for cur in cells if cur[0] == len(grid) - 1)

- name: related_total
  setting: positive
  ask: >-
    Two $periods are related if their $values share a factor above 1, or through a chain of such
    $periods. Return the total $value of the first $period and its relatives.
  a: |
    seen = set()
    def helper(i):
        seen.add(i)
        total = values[i]
        for j, value in enumerate(values):
            if j not in seen and gcd(values[i], value) > 1:
                total += helper(j)
        return total
    return helper(0)
  b: |
    label = list(range(len(values)))
    def helper(i):
        if label[i] != i:
            label[i] = helper(label[i])
        return label[i]
    for i, j in combinations(range(len(values)), 2):
        if gcd(values[i], values[j]) > 1:
            label[helper(i)] = helper(j)
    return sum(value for i, value in enumerate(values) if helper(i) == helper(0))

- name: most_guarded
  setting: two_way
  ask: Each $edge can light one of its two ends. Return the most $nodes that can be lit.
  a: |
    seen = set()
    def helper(node):
        seen.add(node)
        out = [len(edges[node])]
        for nxt in edges[node]:
            if nxt not in seen:
                out += helper(nxt)
        return out
    total = 0
    for node in range(len(edges)):
        if node not in seen:
            out = helper(node)
            total += min(len(out), sum(out) // 2)
    return total
  b: |
    label = list(range(len(edges)))
    def helper(node):
        while label[node] != node:
            node = label[node]
        return node
    for node in range(len(edges)):
        for nxt in edges[node]:
            label[helper(nxt)] = helper(node)
    table = defaultdict(list)
    for node in range(len(edges)):
        table[helper(node)].append(len(edges[node]))
    return sum(min(len(out), sum(out) // 2) for out in table.values())

- name: merge_duplicates
  setting: containers
  args: {contents: few_subsets}
  returns: structure
  ask: >-
    Each list in `contents` numbers the $items of one $group. Merge $groups that share a $item
    until none do. Return the sorted list of their sorted contents.
  a: |
    seen = set()
    def helper(i):
        seen.add(i)
        out = set(contents[i])
        for j, nxt in enumerate(contents):
            if j not in seen and set(nxt) & set(contents[i]):
                out |= helper(j)
        return out
    return sorted(sorted(helper(i)) for i in range(len(contents)) if i not in seen)
  b: |
    label = {item: item for cur in contents for item in cur}
    def helper(item):
        if label[item] != item:
            label[item] = helper(label[item])
        return label[item]
    for cur in contents:
        for item in cur:
            label[helper(item)] = helper(cur[0])
    table = defaultdict(list)
    for item in sorted(label):
        table[helper(item)].append(item)
    return sorted(table.values())
