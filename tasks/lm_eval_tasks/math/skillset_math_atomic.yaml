# Written by `python -m skillbench.tasks.math.harness`.
group: skillset_math_atomic
task:
- skillset_math_extract_digits
- skillset_math_reverse_digits
- skillset_math_add_two_single_digits
- skillset_math_subtract_two_single_digits
- skillset_math_mul_two_single_digit_number
- skillset_math_divide_single_digits
- skillset_math_add_multiple_numbers
- skillset_math_compare_values
- skillset_math_detect_carry
- skillset_math_detect_borrow
- skillset_math_modulo_operation
- skillset_math_get_place_value
- skillset_math_shift_decimal
- skillset_math_list_index
- skillset_math_list_length
- skillset_math_list_append
aggregate_metric_list:
- metric: acc
  weight_by_size: false
- metric: acc_lenient
  weight_by_size: false
- metric: boxed
  weight_by_size: false
metadata:
  version: 1
