"""ModeKeys and VocabularyProcessor, including a vocabulary that TF 1.15 saved."""

from recording import ON_TF1, old, record, record_outcome, saved_files

learn = old("tensorflow.contrib.learn", "learn")
Processor, Vocabulary = learn.preprocessing.VocabularyProcessor, learn.preprocessing.CategoricalVocabulary
TEXTS = ["the cat sat on the mat", "The HTTPServer isn't well-known, café 42", "mat cat the", "", "on on"]
UNSEEN = ["the dog sat on a mat"]


def describe(processor):
    rows = list(processor.transform(TEXTS + UNSEEN))
    words = processor.vocabulary_
    return [rows, str(rows[0].dtype), list(processor.reverse(rows)), len(words), words._mapping, words._reverse_mapping]


record("modes", [learn.ModeKeys.TRAIN, learn.ModeKeys.EVAL, learn.ModeKeys.INFER])
record_outcome("unknown mode", learn.ModeKeys.validate, "predict")
record("fit", describe(Processor(5).fit(TEXTS)))
record("not fitted", describe(Processor(3)))
record("fit_transform", list(Processor(4, min_frequency=1).fit_transform(TEXTS)))
record("own tokenizer", describe(Processor(4, tokenizer_fn=lambda texts: map(list, texts)).fit(TEXTS[:1])))
for limits in [(0,), (1,), (1, 3)]:
    words = Vocabulary(unknown_token="?")
    for word in ["b", "a", 2, 1, "c", "c", "c", "b", "a", 2, "?"]:
        words.add(word)
    words.trim(*limits)
    record(f"trim {limits}", [words._reverse_mapping, words.get("new"), words.freeze(), words.get("newer")])
record_outcome("no reverse", Vocabulary(support_reverse=False).reverse, 0)

path = str(saved_files("contrib_learn") / "vocabulary.pickle")
if ON_TF1:
    Processor(4, min_frequency=1).fit(TEXTS).save(path)
record("saved by TF1", describe(Processor.restore(path)))
Processor.restore(path).save("again")
record("saved again", describe(Processor.restore("again")))
