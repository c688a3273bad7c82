# Written by `python -m skillbench.tasks.math.harness`.
group: skillset_math_composite_txt_cot
task:
- skillset_math_multi_digit_addition_txt_cot
- skillset_math_multi_digit_subtraction_txt_cot
- skillset_math_multi_digit_multiplication_txt_cot
- skillset_math_long_division_txt_cot
- skillset_math_decimal_addition_txt_cot
- skillset_math_sum_of_range_txt_cot
- skillset_math_rounding_numbers_txt_cot
- skillset_math_percentage_calculation_txt_cot
- skillset_math_greatest_common_divisor_txt_cot
- skillset_math_solve_linear_equation_txt_cot
- skillset_math_solve_system_two_equations_txt_cot
- skillset_math_check_equation_validity_txt_cot
- skillset_math_inequality_solving_txt_cot
- skillset_math_algebraic_simplification_txt_cot
- skillset_math_range_validation_txt_cot
- skillset_math_linear_search_txt_cot
- skillset_math_reverse_list_txt_cot
- skillset_math_count_occurrences_txt_cot
aggregate_metric_list:
- metric: acc
  weight_by_size: false
- metric: acc_lenient
  weight_by_size: false
- metric: boxed
  weight_by_size: false
metadata:
  version: 1
