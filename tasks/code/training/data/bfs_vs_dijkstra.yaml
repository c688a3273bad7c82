# Every move costs the same, or the two approaches would not agree.

- name: farthest_trip
  setting: two_way
  args: {start: node}
  ask: Return how many $edges away from `start` the farthest reachable $node is.
  a: |
    dist = {start: 0}
    todo = deque([start])
    while todo:
        node = todo.popleft()
        for nxt in edges[node]:
            if nxt not in dist:
                dist[nxt] = dist[node] + 1
                todo.append(nxt)
    return max(dist.values())
  b: |
    dist = {start: 0}
    todo = [(0, start)]
    while todo:
        d, node = heapq.heappop(todo)
        for nxt in edges[node]:
            if d + 1 < dist.get(nxt, float("inf")):
                dist[nxt] = d + 1
                heapq.heappush(todo, (d + 1, nxt))
    return max(dist.values())

- name: nearest_help
  setting: two_way
  args: {bases: inner_nodes}
  returns: list
  ask: For each $node, return the fewest $edges to any $node in `bases`, or -1 if none is in reach.
  a: |
    dist = [-1] * len(edges)
    todo = deque((node, 0) for node in bases)
    while todo:
        node, d = todo.popleft()
        if dist[node] < 0:
            dist[node] = d
            for nxt in edges[node]:
                todo.append((nxt, d + 1))
    return dist
  b: |
    dist = [-1] * len(edges)
    todo = [(0, node) for node in bases]
    heapq.heapify(todo)
    while todo:
        d, node = heapq.heappop(todo)
        if dist[node] < 0:
            dist[node] = d
            for nxt in edges[node]:
                heapq.heappush(todo, (d + 1, nxt))
    return dist

- name: count_best_routes
  setting: two_way
  args: {edges: two_sided_graph, goal: other_node}
  ask: Count the routes from $node 0 to $node `goal` that use as few $edges as possible.
  a: |
    dist = {0: 0}
    table = Counter({0: 1})
    todo = deque([0])
    while todo:
        node = todo.popleft()
        for nxt in edges[node]:
            if nxt not in dist:
                dist[nxt] = dist[node] + 1
                todo.append(nxt)
            if dist[nxt] == dist[node] + 1:
                table[nxt] += table[node]
    return table[goal]
  b: |
    dist = {0: 0}
    table = Counter({0: 1})
    todo = [(0, 0)]
    while todo:
        d, node = heapq.heappop(todo)
        for nxt in edges[node]:
            if d + 1 < dist.get(nxt, float("inf")):
                dist[nxt] = d + 1
                table[nxt] = table[node]
                heapq.heappush(todo, (d + 1, nxt))
            elif d + 1 == dist[nxt]:
                table[nxt] += table[node]
    return table[goal]

- name: shortest_loop
  setting: one_way
  args: {start: node}
  ask: Return the fewest $edges on a trip that leaves `start` and comes back to it, or -1.
  a: |
    seen = set()
    todo = deque([(start, 0)])
    while todo:
        node, d = todo.popleft()
        for nxt in edges[node]:
            if nxt == start:
                return d + 1
            if nxt not in seen:
                seen.add(nxt)
                todo.append((nxt, d + 1))
    return -1
  b: |
    seen = set()
    todo = [(0, start)]
    while todo:
        d, node = heapq.heappop(todo)
        if node == start and d > 0:
            return d
        if node not in seen:
            seen.add(node)
            for nxt in edges[node]:
                heapq.heappush(todo, (d + 1, nxt))
    return -1

- name: shortest_survey
  setting: two_way
  args: {k: several}
  ask: Return the fewest $edges on a trip from $node 0 that sees `k` different $nodes, or -1.
  a: |
    seen = {(0, 1)}
    todo = deque([(0, 1, 0)])
    while todo:
        node, mask, d = todo.popleft()
        if mask.bit_count() == k:
            return d
        for nxt in edges[node]:
            cur = (nxt, mask | 1 << nxt)
            if cur not in seen:
                seen.add(cur)
                todo.append((*cur, d + 1))
    return -1
  b: |
    dist = {(0, 1): 0}
    todo = [(0, 0, 1)]
    while todo:
        d, node, mask = heapq.heappop(todo)
        if mask.bit_count() == k:
            return d
        for nxt in edges[node]:
            cur = (nxt, mask | 1 << nxt)
            if d + 1 < dist.get(cur, float("inf")):
                dist[cur] = d + 1
                heapq.heappush(todo, (d + 1, *cur))
    return -1

- name: fewest_to_one
  setting: puzzle
  args: {n: number}
  ask: >-
    A $actor starts from the positive integer `n`. Each $move subtracts 1, or divides exactly by 2
    or 3. Return the fewest $moves that give 1.
  a: |
    dist = {n: 0}
    todo = deque([n])
    while 1 not in dist:
        cur = todo.popleft()
        for nxt in [cur - 1] + [cur // i for i in (2, 3) if cur % i == 0]:
            if nxt not in dist:
                dist[nxt] = dist[cur] + 1
                todo.append(nxt)
    return dist[1]
  b: |
    dist = {}
    todo = [(0, n)]
    while 1 not in dist:
        d, cur = heapq.heappop(todo)
        if cur not in dist:
            dist[cur] = d
            for nxt in [cur - 1] + [cur // i for i in (2, 3) if cur % i == 0]:
                heapq.heappush(todo, (d + 1, nxt))
    return dist[1]

- name: fewest_hops
  setting: positive
  ask: >-
    A hop goes to the next $period, the previous one, or any with the same $value. Return the
    fewest hops from the first $period to the last.
  a: |
    dist = [0] + [None] * (len(values) - 1)
    todo = deque([0])
    while todo:
        i = todo.popleft()
        for j, value in enumerate(values):
            if (abs(i - j) == 1 or value == values[i]) and dist[j] is None:
                dist[j] = dist[i] + 1
                todo.append(j)
    return dist[-1]
  b: |
    dist = [0] + [float("inf")] * (len(values) - 1)
    todo = [(0, 0)]
    while todo:
        d, i = heapq.heappop(todo)
        if d > dist[i]:
            continue
        for j, value in enumerate(values):
            if (abs(i - j) == 1 or value == values[i]) and d + 1 < dist[j]:
                dist[j] = d + 1
                heapq.heappush(todo, (d + 1, j))
    return dist[-1]

- name: shortest_multiple
  setting: puzzle
  args: {n: number}
  ask: >-
    A $actor can write only the digits 0 and 1. Return the fewest digits in a positive decimal
    multiple of `n` that the $actor can write.
  a: |
    dist = {1 % n: 1}
    todo = deque(dist)
    while todo:
        cur = todo.popleft()
        for nxt in (cur * 10 % n, (cur * 10 + 1) % n):
            if nxt not in dist:
                dist[nxt] = dist[cur] + 1
                todo.append(nxt)
    return dist[0]
  b: |
    dist = {1 % n: 1}
    todo = [(1, 1 % n)]
    while todo:
        d, cur = heapq.heappop(todo)
        for nxt in (cur * 10 % n, (cur * 10 + 1) % n):
            if nxt not in dist or d + 1 < dist[nxt]:
                dist[nxt] = d + 1
                heapq.heappush(todo, (d + 1, nxt))
    return dist[0]

- name: fewest_rides
  setting: puzzle
  args: {lines: subsets, goal: other_node}
  ask: >-
    A $actor waits at stop 0. Each list in `lines` gives the stops that one bus serves. Return the
    fewest rides to the stop `goal`, or -1.
  a: |
    seen = {0}
    todo = deque([(0, 0)])
    while todo:
        cur, d = todo.popleft()
        if cur == goal:
            return d
        for stops in lines:
            if cur in stops:
                for nxt in set(stops) - seen:
                    seen.add(nxt)
                    todo.append((nxt, d + 1))
    return -1
  b: |
    seen = set()
    todo = [(0, 0)]
    while todo:
        d, cur = heapq.heappop(todo)
        if cur == goal:
            return d
        if cur in seen:
            continue
        seen.add(cur)
        for stops in lines:
            if cur in stops:
                for nxt in stops:
                    heapq.heappush(todo, (d + 1, nxt))
    return -1

- name: fewest_keystrokes
  setting: puzzle
  args: {n: amount}
  ask: >-
    A $actor has one star on a screen. Each $move copies all the stars, pastes the last copy, or
    deletes one star. Return the fewest $moves that leave exactly `n`.
  a: |
    seen = {(1, 0)}
    todo = deque([(1, 0, 0)])
    while todo:
        x, y, d = todo.popleft()
        if x == n:
            return d
        for nxt in ((x, x), (x + y, y), (x - 1, y)):
            if 0 < nxt[0] <= 2 * n and nxt not in seen:
                seen.add(nxt)
                todo.append((*nxt, d + 1))
  b: |
    dist = {(1, 0): 0}
    todo = [(0, 1, 0)]
    while todo:
        d, x, y = heapq.heappop(todo)
        if x == n:
            return d
        for nxt in ((x, x), (x + y, y), (x - 1, y)):
            if 0 < nxt[0] <= 2 * n and d + 1 < dist.get(nxt, float("inf")):
                dist[nxt] = d + 1
                heapq.heappush(todo, (d + 1, *nxt))

- name: fewest_throws
  setting: puzzle
  args: {board: board}
  ask: >-
    A $actor starts on square 0. Each $move advances by 1 to 3 squares, and landing on square i
    leads once to `board[i]`. Return the fewest $moves to the last square, or -1.
  a: |
    dist = {0: 0}
    todo = deque([0])
    while todo:
        cur = todo.popleft()
        for nxt in board[cur + 1:cur + 4]:
            if nxt not in dist:
                dist[nxt] = dist[cur] + 1
                todo.append(nxt)
    return dist.get(len(board) - 1, -1)
  b: |
    dist = {}
    todo = [(0, 0)]
    while todo:
        d, cur = heapq.heappop(todo)
        if cur not in dist:
            dist[cur] = d
            for nxt in board[cur + 1:cur + 4]:
                heapq.heappush(todo, (d + 1, nxt))
    return dist.get(len(board) - 1, -1)

- name: fewest_erasures
  setting: string
  args: {text: wide_word}
  ask: One erasure removes a substring that is a palindrome. Return the fewest that erase it all.
  a: |
    seen = {text}
    todo = deque([(text, 0)])
    while todo:
        cur, d = todo.popleft()
        if not cur:
            return d
        for i, j in combinations(range(len(cur) + 1), 2):
            nxt = cur[:i] + cur[j:]
            if cur[i:j] == cur[i:j][::-1] and nxt not in seen:
                seen.add(nxt)
                todo.append((nxt, d + 1))
  b: |
    dist = {text: 0}
    todo = [(0, text)]
    while todo:
        d, cur = heapq.heappop(todo)
        if not cur:
            return d
        for i, j in combinations(range(len(cur) + 1), 2):
            nxt = cur[:i] + cur[j:]
            if cur[i:j] == cur[i:j][::-1] and d + 1 < dist.get(nxt, float("inf")):
                dist[nxt] = d + 1
                heapq.heappush(todo, (d + 1, nxt))

- name: best_centre
  setting: hierarchy
  ask: >-
    An update passes from a $node to those directly above and under it in one minute. Return the
    lowest-numbered $node from which it reaches all soonest.
  a: |
    def helper(start):
        dist = {start: 0}
        todo = deque([start])
        while todo:
            cur = todo.popleft()
            for nxt in range(len(children)):
                if (nxt in children[cur] or cur in children[nxt]) and nxt not in dist:
                    dist[nxt] = dist[cur] + 1
                    todo.append(nxt)
        return max(dist.values())
    return min(range(len(children)), key=helper)
  b: |
    def helper(start):
        dist = {}
        todo = [(0, start)]
        while todo:
            d, cur = heapq.heappop(todo)
            dist[cur] = d
            for nxt in range(len(children)):
                if (nxt in children[cur] or cur in children[nxt]) and nxt not in dist:
                    heapq.heappush(todo, (d + 1, nxt))
        return max(dist.values())
    return min(range(len(children)), key=helper)

- name: soonest_meeting
  setting: two_way
  args: {start: other_node}
  ask: >-
    Two couriers leave $nodes 0 and `start`. Each hour both must take one $edge. Return the
    fewest hours until they are in the same $node, or -1.
  a: |
    seen = {(0, start)}
    todo = deque([(0, start, 0)])
    while todo:
        x, y, d = todo.popleft()
        if x == y:
            return d
        for nxt in product(edges[x], edges[y]):
            if nxt not in seen:
                seen.add(nxt)
                todo.append((*nxt, d + 1))
    return -1
  b: |
    dist = {(0, start): 0}
    todo = [(0, 0, start)]
    while todo:
        d, x, y = heapq.heappop(todo)
        if x == y:
            return d
        for nxt in product(edges[x], edges[y]):
            if d + 1 < dist.get(nxt, float("inf")):
                dist[nxt] = d + 1
                heapq.heappush(todo, (d + 1, *nxt))
    return -1

- name: shortest_drive
  setting: puzzle
  args: {goal: amount}
  ask: >-
    A $actor drives a car from position 0 at speed 0. Each $move changes the speed by at most 1,
    never below 0, then advances by it. Return the fewest $moves to stand still at `goal`.
  a: |
    dist = {(0, 0): 0}
    todo = deque(dist)
    while todo:
        pos, speed = todo.popleft()
        for i in range(max(speed - 1, 0), speed + 2):
            nxt = (pos + i, i)
            if pos + i <= goal and nxt not in dist:
                dist[nxt] = dist[pos, speed] + 1
                todo.append(nxt)
    return dist[goal, 0]
  b: |
    dist = {(0, 0): 0}
    todo = [(0, (0, 0))]
    while todo:
        d, (pos, speed) = heapq.heappop(todo)
        for i in range(max(speed - 1, 0), speed + 2):
            nxt = (pos + i, i)
            if pos + i <= goal and d + 1 < dist.get(nxt, float("inf")):
                dist[nxt] = d + 1
                heapq.heappush(todo, (d + 1, nxt))
    return dist[goal, 0]
