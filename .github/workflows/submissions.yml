name: Submissions

# On pull_request, a fork gets no secrets and a read-only token.
on:
  pull_request:
    paths: ["leaderboard/submissions", "leaderboard/submissions/**"]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - name: Check out the base branch, whose code runs
        uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: trusted
          persist-credentials: false
      - name: Check out the pull request, which is only read
        uses: actions/checkout@v7
        with:
          path: submitted
          fetch-depth: 2 # the merge commit, and the base branch as its first parent
          persist-credentials: false
      - name: List the entries, and refuse any other change
        id: list
        run: |
          git -C submitted diff --name-only --no-renames -z HEAD^1 HEAD >changed
          while IFS= read -r -d '' path; do
            case $path in
              leaderboard/marks | leaderboard/marks/*)
                echo "::error::A submission may not touch the marks. A maintainer writes them."
                exit 1 ;;
              leaderboard/submissions/*/*)
                name=${path#leaderboard/submissions/}
                folder=submitted/leaderboard/submissions/${name%%/*}
                if [[ -e $folder ]]; then printf '%s\0' "$folder"; fi >&3 ;;
              *)
                printf '::error::A submission may change only its own folder, not %q\n' "$path"
                exit 1 ;;
            esac
          done <changed 3>entries
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: trusted/scripts/install
      - name: Verify them
        run: sort -zu entries | xargs -0r .venv/bin/skillbench verify --marks trusted/leaderboard/marks
