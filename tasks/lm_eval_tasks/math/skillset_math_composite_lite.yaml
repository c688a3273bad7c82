# Written by `python -m skillbench.tasks.math.harness`.
group: skillset_math_composite_lite
task:
- skillset_math_multi_digit_addition_lite
- skillset_math_multi_digit_subtraction_lite
- skillset_math_multi_digit_multiplication_lite
- skillset_math_long_division_lite
- skillset_math_decimal_addition_lite
- skillset_math_sum_of_range_lite
- skillset_math_rounding_numbers_lite
- skillset_math_percentage_calculation_lite
- skillset_math_greatest_common_divisor_lite
- skillset_math_solve_linear_equation_lite
- skillset_math_solve_system_two_equations_lite
- skillset_math_check_equation_validity_lite
- skillset_math_inequality_solving_lite
- skillset_math_algebraic_simplification_lite
- skillset_math_range_validation_lite
- skillset_math_linear_search_lite
- skillset_math_reverse_list_lite
- skillset_math_count_occurrences_lite
aggregate_metric_list:
- metric: acc
  weight_by_size: false
- metric: acc_lenient
  weight_by_size: false
- metric: boxed
  weight_by_size: false
metadata:
  version: 1
