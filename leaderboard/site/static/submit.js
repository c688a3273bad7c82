// How to put a method on the boards.
"use strict";

function submitPage({ repository }) {
  const clone = repository && `git clone ${repository} skillbench && cd skillbench`;
  const step = (title, about, ...commands) =>
    el("li", {}, el("h2", {}, title), note(about), listing(commands.filter(Boolean).join("\n")));
  const manual = "docs/submitting.md";
  return [
    heading("Submit a method"),
    el(
      "p.lead",
      {},
      "An entry is a folder in a pull request: your directions, and the responses that they " +
        "gave. None of your code is run.",
    ),
    el(
      "ol.steps",
      {},
      step(
        "Install",
        repository
          ? ["Clone ", outward(repository, repository), ". It needs Python 3.11 or later."]
          : "In the root of a clone of SkillBench's repository, with Python 3.11 or later.",
        clone,
        "scripts/install && source .venv/bin/activate",
      ),
      step(
        "Make directions",
        "Extract or train them, or bring a file from your own code. Use the training split only. " +
          "Add --model here and below for another model than the default.",
        "skillbench extract --method mean_diff -o mine.safetensors",
      ),
      step(
        "See whether they help",
        "This is optional. It runs the audit that your entry's page will show, " +
          "on a few items.",
        "skillbench audit --directions mine.safetensors --skills atomic --limit 10 -o runs/first",
      ),
      step(
        "Make the entry",
        "This runs the boards that your file has directions for, with their controls. On a CPU " +
          "it takes hours, and the same command resumes it.",
        "skillbench submit --directions mine.safetensors --name my-method " +
          '--author "Your Name" --licence MIT',
        "skillbench verify leaderboard/submissions/my-method",
      ),
      step(
        "Open a pull request",
        "Once it is merged, the entry is listed as self-reported. It is ranked when a maintainer " +
          "has generated a sample of its responses again.",
        "git switch -c my-method",
        "git add leaderboard/submissions/my-method",
        'git commit -m "Add my-method"',
      ),
    ),
    el(
      "p",
      {},
      "The rules and every option are in ",
      repository ? outward(`${repository}/blob/HEAD/${manual}`, manual) : el("code", {}, manual),
      ".",
    ),
  ];
}
