def describe(trainer, sess):
    return trainer.totals(sess)
