# Written by `python -m skillbench.tasks.math.harness`.
group: skillset_math_atomic_lite
task:
- skillset_math_extract_digits_lite
- skillset_math_reverse_digits_lite
- skillset_math_add_two_single_digits_lite
- skillset_math_subtract_two_single_digits_lite
- skillset_math_mul_two_single_digit_number_lite
- skillset_math_divide_single_digits_lite
- skillset_math_add_multiple_numbers_lite
- skillset_math_compare_values_lite
- skillset_math_detect_carry_lite
- skillset_math_detect_borrow_lite
- skillset_math_modulo_operation_lite
- skillset_math_get_place_value_lite
- skillset_math_shift_decimal_lite
- skillset_math_list_index_lite
- skillset_math_list_length_lite
- skillset_math_list_append_lite
aggregate_metric_list:
- metric: acc
  weight_by_size: false
- metric: acc_lenient
  weight_by_size: false
- metric: boxed
  weight_by_size: false
metadata:
  version: 1
