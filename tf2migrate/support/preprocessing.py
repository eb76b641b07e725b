"""`tf.contrib.learn.preprocessing`: turning text into padded rows of word ids."""

from __future__ import annotations

import pickle
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

__all__ = ["TOKENIZER_RE", "CategoricalVocabulary", "VocabularyProcessor", "tokenizer"]

# Acronyms, the parts of CamelCase, and other words. This pattern is tf.contrib.learn's (The TensorFlow Authors,
# Apache License 2.0): a saved vocabulary only fits text that is split in the very same way.
TOKENIZER_RE = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z][a-z]+(?=[A-Z])|['\w\-]+")


def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    return map(TOKENIZER_RE.findall, iterator)


class CategoricalVocabulary:
    """Gives each word an id; 0 is the unknown word. Programs and TF1's pickles rely on the private names."""

    def __init__(self, unknown_token: Hashable = "<UNK>", support_reverse: bool = True) -> None:
        self._unknown_token = unknown_token
        self._support_reverse = support_reverse
        self._freq: dict[Any, int] = defaultdict(int)
        self._freeze = False
        self._renumber([])

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        self._freeze = freeze

    def get(self, category: Hashable) -> int:
        """The id of a word. A new word gets the next id, or 0 once the vocabulary is frozen."""
        if category not in self._mapping and not self._freeze:
            self._mapping[category] = len(self)
            if self._support_reverse:
                self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: Hashable, count: int = 1) -> None:
        if self.get(category):
            self._freq[category] += count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keep words whose count is strictly between the limits, most frequent first."""
        ranked = sorted(self._freq.items(), key=lambda item: (-item[1], isinstance(item[0], str), item[0]))
        limit = max_frequency if max_frequency > 0 else float("inf")
        self._freq = defaultdict(int, [item for item in ranked if min_frequency < item[1] < limit])
        self._renumber(self._freq)

    def reverse(self, class_id: int) -> Any:
        if not self._support_reverse:
            raise ValueError("This vocabulary was made with support_reverse=False.")
        return self._reverse_mapping[class_id]

    def _renumber(self, words: Iterable[Hashable]) -> None:
        self._reverse_mapping = [self._unknown_token, *words]
        self._mapping = {word: number for number, word in enumerate(self._reverse_mapping)}


class VocabularyProcessor:
    """Maps documents to rows of `max_document_length` word ids, cut or padded with 0."""

    def __init__(
        self,
        max_document_length: int,
        min_frequency: int = 0,
        vocabulary: CategoricalVocabulary | None = None,
        tokenizer_fn: Callable[[Iterable[Any]], Iterable[Any]] | None = None,
    ) -> None:
        self.max_document_length = max_document_length
        self.min_frequency = min_frequency
        self.vocabulary_ = vocabulary or CategoricalVocabulary()
        self._tokenizer = tokenizer_fn or tokenizer

    def fit(self, raw_documents: Iterable[Any], unused_y: Any = None) -> VocabularyProcessor:
        for words in self._tokenizer(raw_documents):
            for word in words:
                self.vocabulary_.add(word)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def fit_transform(self, raw_documents: Iterable[Any], unused_y: Any = None) -> Iterator[np.ndarray]:
        return self.fit(raw_documents).transform(raw_documents)

    def transform(self, raw_documents: Iterable[Any]) -> Iterator[np.ndarray]:
        for words in self._tokenizer(raw_documents):
            row = np.zeros(self.max_document_length, np.int64)
            for position, word in zip(range(len(row)), words):  # noqa: B905
                row[position] = self.vocabulary_.get(word)
            yield row

    def reverse(self, documents: Iterable[Iterable[int]]) -> Iterator[str]:
        for ids in documents:
            yield " ".join(map(self.vocabulary_.reverse, ids))

    def save(self, filename: str) -> None:
        with tf.gfile.Open(filename, "wb") as file:
            file.write(pickle.dumps(self))

    @classmethod
    def restore(cls, filename: str) -> VocabularyProcessor:
        """Load what `save` wrote, here or on TF1. The file is a pickle, so it must be one that you trust."""
        with tf.gfile.Open(filename, "rb") as file:
            return _Unpickler(file).load()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(__name__ if ".contrib.learn." in module else module, name)
