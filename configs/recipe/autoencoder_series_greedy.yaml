# @package _global_
model: {hidden: [64, 32, 4]}  # a narrow code, so that an odd window can't be copied
