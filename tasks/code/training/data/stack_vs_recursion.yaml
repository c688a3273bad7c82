- name: parse_layout
  setting: lettered
  returns: structure
  ask: Return the same as a list of letters, in which each $group is a list of its own.
  a: |
    todo = [[]]
    for ch in text:
        if ch == "(":
            todo.append([])
        elif ch == ")":
            cur = todo.pop()
            todo[-1].append(cur)
        else:
            todo[-1].append(ch)
    return todo[0]
  b: |
    def helper(pos):
        out = []
        while pos < len(text) and text[pos] != ")":
            if text[pos] == "(":
                cur, pos = helper(pos + 1)
                out.append(cur)
            else:
                out.append(text[pos])
            pos += 1
        return out, pos
    return helper(0)[0]

- name: unpack_reversed
  setting: lettered
  returns: text
  ask: >-
    Unpacking a $group reverses the letters in it, and inner $groups are unpacked first. Return
    the letters once all are unpacked.
  a: |
    todo = []
    out = ""
    for ch in text:
        if ch == "(":
            todo.append(out)
            out = ""
        elif ch == ")":
            out = todo.pop() + out[::-1]
        else:
            out += ch
    return out
  b: |
    chars = iter(text)
    def helper():
        out = ""
        for ch in chars:
            if ch == ")":
                break
            out += helper()[::-1] if ch == "(" else ch
        return out
    return helper()

- name: flatten
  setting: nested
  returns: list
  ask: Return the $measure of every $item in one flat list, from left to right.
  a: |
    out = []
    todo = [group]
    while todo:
        cur = todo.pop()
        if isinstance(cur, list):
            todo.extend(reversed(cur))
        else:
            out.append(cur)
    return out
  b: |
    out = []
    def helper(cur):
        if isinstance(cur, list):
            for nxt in cur:
                helper(nxt)
        else:
            out.append(cur)
    helper(group)
    return out

- name: address_of
  setting: nested
  args: {goal: several}
  returns: list
  ask: Return the indices that lead to the leftmost $item of $measure `goal`, or an empty list.
  a: |
    todo = [(group, [])]
    out = []
    while todo and not out:
        cur, route = todo.pop()
        if cur == goal:
            out = route
        elif isinstance(cur, list):
            for i in reversed(range(len(cur))):
                todo.append((cur[i], route + [i]))
    return out
  b: |
    def helper(cur, route):
        if cur == goal:
            return route
        if isinstance(cur, list):
            for i in range(len(cur)):
                out = helper(cur[i], route + [i])
                if out:
                    return out
        return []
    return helper(group, [])

- name: most_crowded
  setting: lettered
  ask: Return the greatest number of $items that lie directly in one $group.
  a: |
    best = 0
    todo = [0]
    for ch in text:
        if ch == "(":
            todo.append(0)
        elif ch == ")":
            best = max(best, todo.pop())
        else:
            todo[-1] += 1
    return best
  b: |
    chars = iter(text)
    def helper():
        best = total = 0
        for ch in chars:
            if ch == "(":
                best = max(best, helper())
            elif ch == ")":
                return max(best, total)
            else:
                total += 1
        return best
    return helper()

- name: sort_layout
  setting: lettered
  returns: text
  ask: >-
    Sort the members of every $group, inner ones first, and those of the whole string, by their
    written form in ASCII order. Return the new string.
  a: |
    todo = [[]]
    for ch in text:
        if ch == "(":
            todo.append([])
        elif ch == ")":
            cur = "".join(sorted(todo.pop()))
            todo[-1].append("(" + cur + ")")
        else:
            todo[-1].append(ch)
    return "".join(sorted(todo[0]))
  b: |
    chars = iter(text)
    def helper():
        out = []
        for ch in chars:
            if ch == ")":
                break
            out.append("(" + helper() + ")" if ch == "(" else ch)
        return "".join(sorted(out))
    return helper()

- name: count_selections
  setting: lettered
  ask: >-
    A selection from a $group, or from the whole string, takes any one of its own $items or none,
    and a selection from each $group directly in it. Count those from the whole string.
  a: |
    todo = []
    own = total = 1
    for ch in text:
        if ch == "(":
            todo.append((own, total))
            own = total = 1
        elif ch == ")":
            cur = own * total
            own, total = todo.pop()
            total *= cur
        else:
            own += 1
    return own * total
  b: |
    pos = 0
    def helper():
        nonlocal pos
        own = total = 1
        while pos < len(text) and text[pos] != ")":
            pos += 1
            if text[pos - 1] == "(":
                total *= helper()
                pos += 1
            else:
                own += 1
        return own * total
    return helper()

- name: drop_repeats
  setting: lettered
  returns: text
  ask: >-
    Drop each letter that has appeared before, not counting appearances in $groups that have since
    closed. Return what is left.
  a: |
    out = []
    todo = [set()]
    for ch in text:
        if ch == "(":
            todo.append(set(todo[-1]))
        elif ch == ")":
            todo.pop()
        elif ch in todo[-1]:
            continue
        else:
            todo[-1].add(ch)
        out.append(ch)
    return "".join(out)
  b: |
    chars = iter(text)
    def helper(seen):
        out = []
        for ch in chars:
            if ch == "(":
                out.append("(" + helper(set(seen)) + ")")
            elif ch == ")":
                break
            elif ch not in seen:
                seen.add(ch)
                out.append(ch)
        return "".join(out)
    return helper(set())

- name: prune_small
  setting: numbered
  args: {limit: several}
  returns: structure
  ask: >-
    Remove each $item whose $measure is under `limit`, and each $group that this leaves empty.
    Return what remains as a list of integers and lists.
  a: |
    todo = [[]]
    for ch in text:
        if ch == "(":
            todo.append([])
        elif ch == ")":
            cur = todo.pop()
            if cur:
                todo[-1].append(cur)
        elif int(ch) >= limit:
            todo[-1].append(int(ch))
    return todo[0]
  b: |
    def helper(pos):
        out = []
        while pos < len(text) and text[pos] != ")":
            if text[pos] == "(":
                cur, pos = helper(pos + 1)
                if cur:
                    out.append(cur)
            elif int(text[pos]) >= limit:
                out.append(int(text[pos]))
            pos += 1
        return out, pos
    return helper(0)[0]

- name: write_layout
  setting: nested
  returns: structure
  ask: >-
    Return it as a flat list of tokens, with "open" and "close" around the contents of each
    $group, the outermost included.
  a: |
    out = []
    todo = [group]
    while todo:
        cur = todo.pop()
        if isinstance(cur, list):
            out.append("open")
            todo.append("close")
            todo.extend(cur[::-1])
        else:
            out.append(cur)
    return out
  b: |
    def helper(cur):
        if not isinstance(cur, list):
            return [cur]
        out = ["open"]
        for nxt in cur:
            out.extend(helper(nxt))
        return out + ["close"]
    return helper(group)

- name: add_brackets
  setting: containers
  args: {text: prefixed}
  returns: text
  ask: >-
    In `text`, a letter is a $item, and "*" is a $group of the two members written next. Return it
    with each $group written as "(x y)".
  a: |
    todo = []
    for ch in reversed(text):
        if ch == "*":
            left = todo.pop()
            right = todo.pop()
            todo.append("(" + left + " " + right + ")")
        else:
            todo.append(ch)
    return todo[0]
  b: |
    chars = iter(text)
    def helper():
        ch = next(chars)
        if ch != "*":
            return ch
        left = helper()
        right = helper()
        return "(" + left + " " + right + ")"
    return helper()

- name: outline_owners
  setting: containers
  args: {indents: indents}
  returns: list
  ask: >-
    A listing shows one $group a line, indented by `indents[i]`. Its contents follow it, indented
    by one more. For each line, return the line of the $group that holds it, from 0, or -1.
  a: |
    out = []
    todo = [-1]
    for pos, d in enumerate(indents):
        while len(todo) > d + 1:
            todo.pop()
        out.append(todo[-1])
        todo.append(pos)
    return out
  b: |
    out = []
    def helper(pos, d):
        cur = pos - 1
        while pos < len(indents) and indents[pos] == d:
            out.append(cur)
            pos = helper(pos + 1, d + 1)
        return pos
    helper(0, 0)
    return out

- name: own_times
  setting: containers
  args: {events: events}
  returns: list
  ask: >-
    Each of `events` is ["open", time] or ["close", time], and $groups close in the reverse order
    of opening. For each $group, in order of closing, return how long it was the innermost open.
  a: |
    out = []
    todo = [[0, 0]]
    for kind, time in events:
        if kind == "open":
            todo.append([time, 0])
        else:
            start, total = todo.pop()
            out.append(time - start - total)
            todo[-1][1] += time - start
    return out
  b: |
    out = []
    rest = iter(events)
    def helper(start):
        total = 0
        for kind, time in rest:
            if kind == "close":
                out.append(time - start - total)
                return time - start
            total += helper(time)
    helper(0)
    return out

- name: same_shape
  setting: nested
  args: {group: shallow, copy: shallow}
  returns: boolean
  ask: Return whether `copy` is arranged in the same way, whatever the $measure of each $item.
  a: |
    todo = [(group, copy)]
    while todo:
        x, y = todo.pop()
        if isinstance(x, list) and isinstance(y, list):
            if len(x) != len(y):
                return False
            todo.extend(zip(x, y))
        elif isinstance(x, list) or isinstance(y, list):
            return False
    return True
  b: |
    def helper(x, y):
        if isinstance(x, list) and isinstance(y, list):
            if len(x) != len(y):
                return False
            return all(helper(i, j) for i, j in zip(x, y))
        return not isinstance(x, list) and not isinstance(y, list)
    return helper(group, copy)

- name: shaded_area
  setting: puzzle
  args: {text: prefixed, area: number}
  ask: >-
    A $actor paints a sheet of size `area` as `text` says: "a" shades it, any other letter leaves
    it, and "*" halves it (rounding down) and is followed by the text for each half. Return the
    area shaded.
  a: |
    total = 0
    todo = [area]
    for ch in text:
        cur = todo.pop()
        if ch == "*":
            todo.append(cur // 2)
            todo.append(cur // 2)
        elif ch == "a":
            total += cur
    return total
  b: |
    def helper(pos, cur):
        if text[pos] != "*":
            return (cur if text[pos] == "a" else 0), pos + 1
        left, pos = helper(pos + 1, cur // 2)
        right, pos = helper(pos, cur // 2)
        return left + right, pos
    return helper(0, area)[0]
