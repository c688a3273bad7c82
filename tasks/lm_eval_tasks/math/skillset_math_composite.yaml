# Written by `python -m skillbench.tasks.math.harness`.
group: skillset_math_composite
task:
- skillset_math_multi_digit_addition
- skillset_math_multi_digit_subtraction
- skillset_math_multi_digit_multiplication
- skillset_math_long_division
- skillset_math_decimal_addition
- skillset_math_sum_of_range
- skillset_math_rounding_numbers
- skillset_math_percentage_calculation
- skillset_math_greatest_common_divisor
- skillset_math_solve_linear_equation
- skillset_math_solve_system_two_equations
- skillset_math_check_equation_validity
- skillset_math_inequality_solving
- skillset_math_algebraic_simplification
- skillset_math_range_validation
- skillset_math_linear_search
- skillset_math_reverse_list
- skillset_math_count_occurrences
aggregate_metric_list:
- metric: acc
  weight_by_size: false
- metric: acc_lenient
  weight_by_size: false
- metric: boxed
  weight_by_size: false
metadata:
  version: 1
