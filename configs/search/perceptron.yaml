# From zero weights the rate changes nothing, so only the batch and the schedule count.
trainer.batch_size: choice(1, 4, 16, 64)
trainer.schedule: choice(constant, linear, cosine)
