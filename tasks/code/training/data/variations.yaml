# What differs between the variants of one problem.

# A theme fills the $words of a statement, and renames the identifiers of the same spelling.
# The first row names the columns.
themes:
  places:
    - whole node nodes edge edges
    - county town towns road roads
    - museum hall halls passage passages
    - castle room rooms corridor corridors
    - railway station stations track tracks
    - mine cave caves tunnel tunnels
    - park hut huts trail trails
    - campus building buildings walkway walkways
    - delta village villages canal canals
  hierarchies:
    - whole node nodes children
    - company worker workers reports
    - disk folder folders subfolders
    - forum post posts replies
    - catalogue category categories subcategories
    - project task tasks subtasks
    - manual section sections subsections
    - machine component components parts
    - website page pages subpages
  maps:
    - whole grid free blocked
    - garden garden lawn hedge
    - warehouse plan floor shelving
    - marsh marsh water mud
    - mine mine tunnel rock
    - field field soil stone
    - bay chart sea reef
    - forest forest clearing thicket
    - glacier survey ice crevasse
  records:
    - owner value values period periods
    - shop profit profits day days
    - player score scores round rounds
    - sensor reading readings hour hours
    - fund gain gains month months
    - robot reward rewards trial trials
    - team rating ratings season seasons
    - factory margin margins week weeks
    - club balance balances year years
  lines:
    - line spot spots
    - highway motel motels
    - river dock docks
    - street lamp lamps
    - pipeline valve valves
    - coast beacon beacons
    - trail shelter shelters
    - railway signal signals
    - fence post posts
  strings:
    - text
    - password
    - message
    - gene
    - melody
    - username
    - ticket
    - signal
    - slogan
  containers:
    - group groups item items measure
    - box boxes parcel parcels weight
    - folder folders file files size
    - playlist playlists song songs length
    - bundle bundles product products price
    - project projects task tasks duration
    - chapter chapters figure figures height
    - bag bags gem gems worth
    - module modules lesson lessons difficulty
  puzzles:
    - actor move moves
    - robot step steps
    - player move moves
    - wizard move moves
    - pirate step steps
    - contestant turn turns
    - magician turn turns
    - student action actions
    - traveller action actions

# A setting opens a statement and gives the first arguments, each with its kind of input.
settings:
  two_way:
    themes: places
    args: {edges: graph}
    opening: >-
      A $whole has $nodes numbered from 0, and `$edges[i]` lists those joined to $node i by a
      two-way $edge.
  one_way:
    themes: places
    args: {edges: digraph}
    opening: >-
      A $whole has $nodes numbered from 0, and `$edges[i]` lists those to which a one-way $edge
      leads from $node i.
  links:
    themes: places
    args: {n: size, edges: links}
    opening: >-
      A $whole has `n` $nodes numbered from 0, and `$edges` lists the pairs joined by a two-way
      $edge.
  hierarchy:
    themes: hierarchies
    args: {children: tree}
    opening: >-
      A $whole has $nodes numbered from 0, with $node 0 at the top. `$children[i]` lists those
      directly under $node i.
  map:
    themes: maps
    args: {grid: grid}
    opening: >-
      The list of strings `$grid` maps a $whole: "." is $free and "#" is $blocked. The top left
      cell is $free.
  positive:
    themes: records
    args: {values: positives}
    opening: A $owner's $value for each $period is a positive integer in `$values`.
  signed:
    themes: records
    args: {values: signed}
    opening: A $owner's $value for each $period is an integer in `$values`, possibly negative.
  with_zeros:
    themes: records
    args: {values: with_zeros}
    opening: A $owner's $value for each $period is in `$values`, as zero or a positive integer.
  line:
    themes: lines
    args: {spots: ascending}
    opening: The $spots along a $line stand at the increasing integer positions `$spots`.
  string:
    themes: strings
    args: {text: word}
    opening: You are given a `$text`, as a string of lowercase letters.
  nested:
    themes: containers
    args: {group: nested}
    opening: >-
      The list `$group` stands for a $group. An integer in it is the $measure of a $item, and a
      list is another such $group. No list is empty.
  lettered:
    themes: containers
    args: {text: lettered}
    opening: >-
      In the string `text`, a letter is a $item, and parentheses enclose a $group of $items and
      other $groups.
  numbered:
    themes: containers
    args: {text: numbered}
    opening: >-
      In the string `text`, a digit is the $measure of one $item, and parentheses enclose a $group
      of $items and other $groups.
  containers: {themes: containers}
  puzzle: {themes: puzzles}

# A framing ends the statement and wraps each value that the function returns.
# `constants` spells the wrapped form of a literal.
framings:
  number:
    - &plain {}
    - sentence: Give the answer as a string.
      wrap: str($answer)
      constants: {"-1": '"-1"', "0": '"0"'}
    - &keyed
      sentence: Put the answer in a dict, under the key "result".
      wrap: '{"result": $answer}'
  boolean:
    - *plain
    - sentence: Give the answer as "yes" or "no".
      wrap: '"yes" if $answer else "no"'
      constants: {"True": '"yes"', "False": '"no"'}
    - *keyed
  list:
    - *plain
    - sentence: Give the answer as one string, separated by spaces.
      wrap: '" ".join(map(str, $answer))'
    - *keyed
  text:
    - *plain
    - sentence: Give the answer in upper case.
      wrap: $answer.upper()
      constants: {'""': '""'}
    - *keyed
  structure:
    - *plain
    - sentence: Give the answer as JSON text.
      wrap: json.dumps($answer)
    - *keyed

# Solutions are written with the first spelling of each row. A variant draws one for both twins.
identifiers:
  - [seen, visited, reached, known, marked]
  - [todo, pending, frontier, work, waiting]
  - [helper, go, inner, aux]
  - [table, store, results, answers, saved]
  - [label, tag, mark, home]
  - [dist, distance, costs, away]
  - [d, used, spent, taken]
  - [best, record, answer]
  - [total, acc, tally, running]
  - [out, result, output, found]
  - [cur, current, state, here]
  - [nxt, other, near, following]
  - [fresh, batch, added, upcoming]
  - [ch, char, letter, symbol]
  - [pos, at, cursor, index]
  - [mid, middle, guess, m]
  - [i j, p q, u v]
  - [x y, a b, s t]
  - [left right, lo hi, low high, first last]
  - [ours theirs, this that, one two, head tail, side opposite]
  - [chars, rest, stream, source]
  - [n, size, count, length]
