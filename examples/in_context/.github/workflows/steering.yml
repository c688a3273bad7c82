name: Steering

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Keep the model and the cached responses
        uses: actions/cache@v6
        with:
          path: |
            ~/.cache/huggingface
            ~/.cache/skillbench
          key: steering-${{ hashFiles('pyproject.toml', 'tests/baselines/**') }}
          restore-keys: steering-
      - run: pip install torch --index-url https://download.pytorch.org/whl/cpu
      - name: Install SkillBench and the method
        env:
          SKILLBENCH: ${{ vars.SKILLBENCH }}
        run: pip install "${SKILLBENCH:?set this repository variable to a URL of SkillBench}" ".[test]"
      - run: pytest --skillbench-markdown=steering.md
      - name: Write the table to the job summary
        if: ${{ !cancelled() && hashFiles('steering.md') != '' }}
        run: cat steering.md >> "$GITHUB_STEP_SUMMARY"
