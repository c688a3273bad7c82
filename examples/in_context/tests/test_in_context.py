import in_context


def test_compare_values(skillbench):
    items = skillbench.items("compare_values", split="train", limit=8)
    directions = in_context.directions(skillbench.engine, items)
    result = skillbench.evaluate(directions, skills=["compare_values"], quick=True)
    result.assert_beats("base")
    result.assert_beats("random")
    result.assert_no_regression(margin=0.05, detect=1)
