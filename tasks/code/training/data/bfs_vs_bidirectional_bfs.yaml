- name: fewest_links
  setting: two_way
  args: {start: node, goal: node}
  ask: Return the fewest $edges between the $nodes `start` and `goal`, or -1.
  a: |
    seen = {start}
    todo = deque([(start, 0)])
    while todo:
        node, d = todo.popleft()
        if node == goal:
            return d
        for nxt in edges[node]:
            if nxt not in seen:
                seen.add(nxt)
                todo.append((nxt, d + 1))
    return -1
  b: |
    todo, theirs = {start}, {goal}
    seen = {start, goal}
    d = 0
    if start == goal:
        return 0
    while todo and theirs:
        if len(todo) > len(theirs):
            todo, theirs = theirs, todo
        d += 1
        fresh = {nxt for node in todo for nxt in edges[node]}
        if fresh & theirs:
            return d
        todo = fresh - seen
        seen |= todo
    return -1

- name: within_reach
  setting: one_way
  args: {goal: other_node, k: few}
  returns: boolean
  ask: Return whether at most `k` $edges lead from $node 0 to another $node, `goal`.
  a: |
    seen = {0}
    todo = deque([(0, 0)])
    while todo:
        node, d = todo.popleft()
        for nxt in edges[node]:
            if d < k and nxt not in seen:
                seen.add(nxt)
                todo.append((nxt, d + 1))
    return goal in seen
  b: |
    back = [[i for i, cur in enumerate(edges) if j in cur] for j in range(len(edges))]
    ours, theirs = {0}, {goal}
    for _ in range(k):
        if len(ours) <= len(theirs):
            ours = {nxt for node in ours for nxt in edges[node]}
        else:
            theirs = {nxt for node in theirs for nxt in back[node]}
        if ours & theirs:
            return True
    return False

- name: fewest_flips
  setting: containers
  args: {order: short_permutation}
  ask: >-
    The list `order` numbers a row of $items. A flip reverses any leading part of the row. Return
    the fewest flips that sort it.
  a: |
    start, goal = tuple(order), tuple(sorted(order))
    dist = {start: 0}
    todo = deque([start])
    while goal not in dist:
        cur = todo.popleft()
        for i in range(2, len(cur) + 1):
            nxt = cur[:i][::-1] + cur[i:]
            if nxt not in dist:
                dist[nxt] = dist[cur] + 1
                todo.append(nxt)
    return dist[goal]
  b: |
    todo, theirs = {tuple(order)}, {tuple(sorted(order))}
    seen = set()
    d = 0
    while not todo & theirs:
        seen |= todo
        fresh = set()
        for cur in todo:
            for i in range(2, len(cur) + 1):
                fresh.add(cur[:i][::-1] + cur[i:])
        todo, theirs = theirs, fresh - seen
        d += 1
    return d

- name: fewest_leaps
  setting: puzzle
  args: {row: few, column: several}
  ask: >-
    A $actor has a chess knight at (0, 0) on an endless board. Return the fewest leaps that take
    it to (`row`, `column`).
  a: |
    leaps = [(1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1)]
    seen = {(0, 0)}
    todo = {(0, 0)}
    d = 0
    while (row, column) not in todo:
        todo = {(r + i, c + j) for r, c in todo for i, j in leaps} - seen
        seen |= todo
        d += 1
    return d
  b: |
    leaps = [(1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1)]
    seen = set()
    todo, theirs = {(0, 0)}, {(row, column)}
    d = 0
    while not todo & theirs:
        seen |= todo
        fresh = {(r + i, c + j) for r, c in todo for i, j in leaps} - seen
        todo, theirs = theirs, fresh
        d += 1
    return d

- name: fewest_changes
  setting: puzzle
  args: {start: amount, goal: number}
  ask: >-
    A $actor turns the integer `start` into `goal`. Each $move adds 1, subtracts 1, doubles, or
    halves an even number. Return the fewest $moves.
  a: |
    dist = {start: 0}
    todo = deque([start])
    while goal not in dist:
        cur = todo.popleft()
        for nxt in (cur + 1, cur - 1, cur * 2, cur if cur % 2 else cur // 2):
            if nxt not in dist:
                dist[nxt] = dist[cur] + 1
                todo.append(nxt)
    return dist[goal]
  b: |
    dist, back = {start: 0}, {goal: 0}
    todo, theirs = deque([start]), deque([goal])
    while True:
        for _ in range(len(todo)):
            cur = todo.popleft()
            if cur in back:
                return dist[cur] + back[cur]
            for nxt in (cur + 1, cur - 1, cur * 2, cur if cur % 2 else cur // 2):
                if nxt not in dist:
                    dist[nxt] = dist[cur] + 1
                    todo.append(nxt)
        dist, back = back, dist
        todo, theirs = theirs, todo

- name: fewest_switches
  setting: puzzle
  args: {switches: masks, lights: mask}
  ask: >-
    A $actor must turn off the lamps that are the set bits of `lights`. Each $move toggles the bits
    of one number in `switches`. Return the fewest $moves, or -1.
  a: |
    seen = {lights}
    todo = {lights}
    d = 0
    while todo:
        if 0 in todo:
            return d
        todo = {cur ^ mask for cur in todo for mask in switches} - seen
        seen |= todo
        d += 1
    return -1
  b: |
    seen = set()
    todo, theirs = {lights}, {0}
    d = 0
    while todo and theirs:
        if todo & theirs:
            return d
        if len(todo) > len(theirs):
            todo, theirs = theirs, todo
        seen |= todo
        todo = {cur ^ mask for cur in todo for mask in switches} - seen
        d += 1
    return -1

- name: fewest_swaps
  setting: string
  args: {text: short_word}
  ask: Return the fewest swaps of any two letters that put it in alphabetical order.
  a: |
    goal = "".join(sorted(text))
    seen = {text}
    todo = deque([(text, 0)])
    while todo:
        cur, d = todo.popleft()
        if cur == goal:
            return d
        for i, j in combinations(range(len(cur)), 2):
            nxt = cur[:i] + cur[j] + cur[i + 1:j] + cur[i] + cur[j + 1:]
            if nxt not in seen:
                seen.add(nxt)
                todo.append((nxt, d + 1))
  b: |
    ours, theirs = {text}, {"".join(sorted(text))}
    seen = set()
    d = 0
    while ours.isdisjoint(theirs):
        if len(ours) > len(theirs):
            ours, theirs = theirs, ours
        seen.update(ours)
        fresh = set()
        for cur in ours:
            for i, j in combinations(range(len(cur)), 2):
                fresh.add(cur[:i] + cur[j] + cur[i + 1:j] + cur[i] + cur[j + 1:])
        ours = fresh - seen
        d += 1
    return d

- name: fewest_slides
  setting: puzzle
  args: {tiles: short_permutation}
  ask: >-
    A $actor has a row of numbered `tiles`, in which 0 is a gap. Each $move puts a tile one or two
    places from the gap into it. Return the fewest $moves that sort the row.
  a: |
    start, goal = tuple(tiles), tuple(sorted(tiles))
    dist = {start: 0}
    todo = deque([start])
    while goal not in dist:
        cur = todo.popleft()
        i = cur.index(0)
        for tile in cur[max(i - 2, 0):i + 3]:
            nxt = tuple(tile - x if x in (0, tile) else x for x in cur)
            if nxt not in dist:
                dist[nxt] = dist[cur] + 1
                todo.append(nxt)
    return dist[goal]
  b: |
    todo, theirs = {tuple(tiles)}, {tuple(sorted(tiles))}
    seen = set()
    d = 0
    while not todo & theirs:
        seen |= todo
        fresh = set()
        for cur in todo:
            i = cur.index(0)
            for tile in cur[max(i - 2, 0):i + 3]:
                fresh.add(tuple(tile - x if x in (0, tile) else x for x in cur))
        todo, theirs = theirs, fresh - seen
        d += 1
    return d

- name: fewest_lift_rides
  setting: puzzle
  args: {floors: amount, up: several, down: few}
  ask: >-
    A $actor rides a lift that serves floors 0 to `floors`. Each $move goes exactly `up` floors up
    or `down` floors down. Return the fewest $moves from floor 0 to the top, or -1.
  a: |
    dist = {0: 0}
    todo = deque([0])
    while todo:
        cur = todo.popleft()
        for nxt in (cur + up, cur - down):
            if 0 <= nxt <= floors and nxt not in dist:
                dist[nxt] = dist[cur] + 1
                todo.append(nxt)
    return dist.get(floors, -1)
  b: |
    todo, theirs = {0}, {floors}
    seen = set()
    d = 0
    while todo and theirs:
        if todo & theirs:
            return d
        seen |= todo
        fresh = {nxt for cur in todo for nxt in (cur + up, cur - down) if 0 <= nxt <= floors}
        todo, theirs = theirs, fresh - seen
        up, down = -up, -down
        d += 1
    return -1

- name: fewest_disc_moves
  setting: puzzle
  args: {pegs: pegs}
  ask: >-
    A $actor has discs on pegs 0 to 2, the i-th smallest on `pegs[i]`. Each $move puts a top disc
    on an empty peg or a larger disc. Return the fewest $moves that gather all on peg 0.
  a: |
    def helper(cur):
        for i, peg in product(range(len(cur)), range(3)):
            if cur[i] not in cur[:i] and peg not in cur[:i + 1]:
                yield cur[:i] + (peg,) + cur[i + 1:]
    seen = {tuple(pegs)}
    todo = deque([(tuple(pegs), 0)])
    while todo:
        cur, d = todo.popleft()
        if not any(cur):
            return d
        for nxt in helper(cur):
            if nxt not in seen:
                seen.add(nxt)
                todo.append((nxt, d + 1))
  b: |
    def helper(cur):
        for i, peg in product(range(len(cur)), range(3)):
            if cur[i] not in cur[:i] and peg not in cur[:i + 1]:
                yield cur[:i] + (peg,) + cur[i + 1:]
    seen = set()
    ours, theirs = {tuple(pegs)}, {(0,) * len(pegs)}
    d = 0
    while not ours & theirs:
        if len(ours) > len(theirs):
            ours, theirs = theirs, ours
        seen |= ours
        ours = {nxt for cur in ours for nxt in helper(cur) if nxt not in seen}
        d += 1
    return d

- name: fewest_relays
  setting: line
  args: {ranges: positives}
  ask: >-
    The radio at $spot i has the range `ranges[i]`. Two can talk if their ranges add up to at least
    their distance. Return the fewest calls that pass news from the first to the last, or -1.
  a: |
    dist = {0: 0}
    todo = deque([0])
    while todo:
        i = todo.popleft()
        for j in range(len(spots)):
            if j not in dist and abs(spots[i] - spots[j]) <= ranges[i] + ranges[j]:
                dist[j] = dist[i] + 1
                todo.append(j)
    return dist.get(len(spots) - 1, -1)
  b: |
    todo, theirs = {0}, {len(spots) - 1}
    seen = todo | theirs
    d = 1
    while todo:
        fresh = set()
        for i, j in product(todo, range(len(spots))):
            if abs(spots[i] - spots[j]) <= ranges[i] + ranges[j]:
                if j in theirs:
                    return d
                if j not in seen:
                    seen.add(j)
                    fresh.add(j)
        todo, theirs = theirs, fresh
        d += 1
    return -1

- name: fewest_transfers
  setting: containers
  args: {counts: three_counts}
  ask: >-
    Three $groups hold `counts` $items. A transfer takes 2 or 3 $items from one $group to another.
    Return the fewest transfers that put all in the first, or -1.
  a: |
    start = tuple(counts)
    dist = {start: 0}
    todo = deque([start])
    while todo:
        cur = todo.popleft()
        for i, j, k in product(range(3), range(3), (2, 3)):
            nxt = tuple(x + k * ((pos == j) - (pos == i)) for pos, x in enumerate(cur))
            if min(nxt) >= 0 and nxt not in dist:
                dist[nxt] = dist[cur] + 1
                todo.append(nxt)
    return dist.get((sum(counts), 0, 0), -1)
  b: |
    todo, theirs = {tuple(counts)}, {(sum(counts), 0, 0)}
    seen = set()
    d = 0
    while todo and theirs:
        if todo & theirs:
            return d
        seen |= todo
        fresh = set()
        for cur, i, j, k in product(todo, range(3), range(3), (2, 3)):
            nxt = tuple(x + k * ((pos == j) - (pos == i)) for pos, x in enumerate(cur))
            if min(nxt) >= 0 and nxt not in seen:
                fresh.add(nxt)
        todo, theirs = theirs, fresh
        d += 1
    return -1

- name: fewest_to_trade_places
  setting: two_way
  args: {goal: other_node}
  ask: >-
    Two carts stand in $nodes 0 and `goal`. They move one at a time, along one $edge, and never
    share a $node. Return the fewest moves in which they trade places, or -1.
  a: |
    dist = {(0, goal): 0}
    todo = deque(dist)
    while todo:
        x, y = todo.popleft()
        for nxt in [(i, y) for i in edges[x]] + [(x, j) for j in edges[y]]:
            if nxt[0] != nxt[1] and nxt not in dist:
                dist[nxt] = dist[x, y] + 1
                todo.append(nxt)
    return dist.get((goal, 0), -1)
  b: |
    dist, back = {(0, goal): 0}, {(goal, 0): 0}
    todo, theirs = deque(dist), deque(back)
    while todo and theirs:
        for _ in range(len(todo)):
            x, y = todo.popleft()
            for nxt in [(i, y) for i in edges[x]] + [(x, j) for j in edges[y]]:
                if nxt in back:
                    return dist[x, y] + 1 + back[nxt]
                if nxt[0] != nxt[1] and nxt not in dist:
                    dist[nxt] = dist[x, y] + 1
                    todo.append(nxt)
        dist, back = back, dist
        todo, theirs = theirs, todo
    return -1

- name: fewest_crossings
  setting: puzzle
  args: {weights: short_positives, limit: amount}
  ask: >-
    A $actor sends people of the given `weights` over a river. The boat needs one or two aboard,
    weighing at most `limit`. Return the fewest crossings that take all over, or -1.
  a: |
    n = len(weights)
    crews = [{i, j} for i in range(n) for j in range(i + 1)]
    crews = [sum(1 << i for i in cur) for cur in crews if sum(weights[i] for i in cur) <= limit]
    full = (1 << n) - 1
    seen = set()
    todo = {(full, 0)}
    d = 0
    while todo:
        if (full, 1) in todo:
            return d
        seen |= todo
        todo = {(full ^ x | c, 1 - y) for x, y in todo for c in crews if x & c == c} - seen
        d += 1
    return -1
  b: |
    n = len(weights)
    crews = [{i, j} for i in range(n) for j in range(i + 1)]
    crews = [sum(1 << i for i in cur) for cur in crews if sum(weights[i] for i in cur) <= limit]
    full = (1 << n) - 1
    seen = set()
    todo, theirs = {(full, 0)}, {(full, 1)}
    d = 0
    while todo and theirs:
        if todo & theirs:
            return d
        seen |= todo
        fresh = {(full ^ x | c, 1 - y) for x, y in todo for c in crews if x & c == c}
        todo, theirs = theirs, fresh - seen
        d += 1
    return -1

- name: gap_between_teams
  setting: hierarchy
  args: {red: inner_nodes, blue: one_node}
  ask: >-
    A step goes directly up or down from a $node. Return the fewest steps from any $node in `red`
    to any in `blue`.
  a: |
    n = len(children)
    table = [children[i] + [j for j in range(n) if i in children[j]] for i in range(n)]
    seen = set(red)
    todo = deque((node, 0) for node in red)
    while todo:
        node, d = todo.popleft()
        if node in blue:
            return d
        for nxt in table[node]:
            if nxt not in seen:
                seen.add(nxt)
                todo.append((nxt, d + 1))
  b: |
    n = len(children)
    table = [children[i] + [j for j in range(n) if i in children[j]] for i in range(n)]
    seen = set()
    ours, theirs = set(red), set(blue)
    d = 0
    while ours.isdisjoint(theirs):
        if len(ours) > len(theirs):
            ours, theirs = theirs, ours
        seen |= ours
        ours = {nxt for node in ours for nxt in table[node]} - seen
        d += 1
    return d
