format_version: 2
name: joint-granite
method: joint
authors:
- SkillBench
licence: MIT
description: Atomic directions that were trained together, so that their mixes solve
  12 composites.
directions:
  file: directions.safetensors
  sha256: 1ba20bcf9dfc9d0ecf70ba2b6e51c9aa4acc8934e820d45044e2750510e05931
  split: train
  trained_composites:
  - count_occurrences
  - decimal_addition
  - greatest_common_divisor
  - inequality_solving
  - linear_search
  - long_division
  - multi_digit_addition
  - multi_digit_multiplication
  - percentage_calculation
  - rounding_numbers
  - solve_linear_equation
  - solve_system_two_equations
