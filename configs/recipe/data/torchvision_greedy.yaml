# @package _global_
# As for images of your own.
defaults: [images_greedy]
