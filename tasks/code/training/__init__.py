"""SkillSet-Code's training data: problems that are each solved by both approaches of a pair."""
