"""`tf.contrib.learn`: its mode names and text preprocessing. Its estimators are gone."""

from . import preprocessing

__all__ = ["ModeKeys", "preprocessing"]


class ModeKeys:
    TRAIN = "train"
    EVAL = "eval"
    INFER = "infer"

    @classmethod
    def validate(cls, key: str) -> None:
        if key not in (cls.TRAIN, cls.EVAL, cls.INFER):
            raise ValueError(f"{key!r} is not one of the ModeKeys")
