"""Runs any ONNX sentence model that gives a vector for each token."""

import ctypes
import os
import string
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from tokenizers import Tokenizer

from waggle.embedding import glossary
from waggle.embedding.base import Embedding, Floats, sign_bits, unit
from waggle.embedding.files import ModelFiles
from waggle.embedding.shutdown import before_exit
from waggle.model.errors import ModelUnavailableError
from waggle.text.terms import STOP_WORDS, mostly_cjk

_MOST_TOKENS = 256
_MOST_THREADS, _THREADS_A_TEXT = 4, 2
_JAPANESE_SAMPLE = "認証の鍵は決済画面に置く"


def _release_freed_memory() -> None:
    """Loading leaves 15 MB of copies behind, which glibc would keep for the process's life."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class OnnxEmbedder:
    def __init__(self, name: str, files: ModelFiles) -> None:
        # ONNX Runtime's official builds report usage unless this is set before they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        self._workers = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1), "waggle-embed")
        # Each of the two takes a while to load, and lets go of the interpreter meanwhile.
        tokenizer = self._workers.submit(lambda: Tokenizer.from_file(files.tokenizer).compile())
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(_THREADS_A_TEXT, os.cpu_count() or 1)
        # A thread that spun for long would take a core from the other texts of a batch.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "20")
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(files.network), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = tokenizer.result()
        self._frame = self._tokenizer.encode("", padding=None, truncation=None).ids
        self._is_content = np.ones(self._tokenizer.get_vocab_size(), dtype=bool)
        for word in (*STOP_WORDS, *string.punctuation, "s", "m", "ve", "re", "ll"):
            if len(ids := self._token_ids(word)) == 1:
                self._is_content[ids] = False
        sample = self._tokenizer.decode(self._token_ids(_JAPANESE_SAMPLE))
        self._knows_cjk = sample.replace(" ", "") == _JAPANESE_SAMPLE
        self.name = name
        if (states := self._run(self._token_ids("a"))).ndim != 2:
            raise ModelUnavailableError(f"{files.network} does not give a vector for each token")
        self.dimension: int = states.shape[1]
        _release_freed_memory()

    def understands(self, text: str) -> bool:
        return self._knows_cjk or not mostly_cjk(text) or glossary.covers(text)

    def embed(self, texts: Sequence[Sequence[str]]) -> list[Embedding]:
        # One text a run: a quantised model scales by the whole batch, so batching would make a
        # text's vector depend on its company. Threads are also faster than padded batches.
        if len(texts) == 1:
            with before_exit():
                return [self._embed(texts[0])]
        return list(self._workers.map(self._embed, texts))

    def _token_ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(
            text,
            add_special_tokens=False,
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        ).ids

    def _run(self, ids: list[int]) -> Floats:
        framed = np.array([[*self._frame[:-1], *ids, *self._frame[-1:]]], dtype=np.int64)
        given = {"input_ids": framed, "attention_mask": np.ones_like(framed)}
        feed = {name: given.get(name, np.zeros_like(framed)) for name in self._inputs}
        states: Floats = self._session.run(None, feed)[0][0]
        return states

    def _embed(self, pieces: Sequence[str]) -> Embedding:
        pieces = pieces if self._knows_cjk else glossary.in_english(pieces)
        pieces = glossary.with_names_explained(pieces)
        by_piece = [self._token_ids(piece) for piece in pieces]
        ids = [each for piece in by_piece for each in piece][:_MOST_TOKENS]
        owners = np.repeat(np.arange(len(pieces)), [len(each) for each in by_piece])[: len(ids)]
        states = self._run(ids)
        tokens = states[len(self._frame[:-1]) :][: len(ids)]
        membership = (np.arange(len(pieces))[:, None] == owners).astype(np.float32)
        content = self._is_content[ids]
        return Embedding(
            vector=unit(states.sum(axis=0)),
            pieces=unit(membership @ tokens),
            tokens=sign_bits(tokens[content]),
            token_pieces=owners[content],
            fragmentation=len(ids) / max(len(" ".join(pieces).split()), 1),
        )
