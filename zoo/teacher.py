"""Scores messages with a pretrained transformer, and stores its top predictions in shards."""

import copy
import hashlib
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic
from transformers import AutoModelForCausalLM, AutoTokenizer

_TOP_COUNT = 48
_LINES_PER_SHARD = 2000
_LINES_PER_BATCH = 32
# Each message is scored as the next one after these, which are model-written.
_PROMPT = """Text messages from different people's phones:

- Hey, are you still coming over tonight?
- Sorry I missed your call, was in class. What's up
- haha yeah that's fine, just text me when you get here
- Running late, be there in like 10 min
- Hope you had a good day babe, miss you x
- Ok cool. Do you want me to pick anything up on the way home?
-"""


class Shard(NamedTuple):
    """The teacher's predictions before each space-separated chunk of `lines` that is a word.

    Attributes:
        lines: The messages.
        subword_ids: The most probable first subwords, of shape `(word count, _TOP_COUNT)`.
        probabilities: Their probabilities, given that a word follows, of the same shape.
    """

    lines: list[str]
    subword_ids: NDArray[np.uint16]
    probabilities: NDArray[np.float16]


class Teacher:
    """A causal language model of the Hugging Face Hub, whose subwords include the leading space."""

    def __init__(self, repository: str) -> None:
        self._repository = repository
        self._tokenizer = AutoTokenizer.from_pretrained(repository)
        model = AutoModelForCausalLM.from_pretrained(repository, dtype=torch.float32)
        self._decoder = model.model.requires_grad_(False)
        # This gives a quarter more throughput. The inputs of `down_proj` have outliers.
        names = [n for n, _ in self._decoder.named_modules() if re.search("(?<!down)_proj$", n)]
        settings = dict.fromkeys(names, per_channel_dynamic_qconfig)
        quantize_dynamic(self._decoder, settings, inplace=True)
        subwords = self._tokenizer.batch_decode(np.arange(len(self._tokenizer))[:, None])
        self._starts_word = np.array([bool(re.match(r" [^\W\d_]", s)) for s in subwords])
        self._word_start_ids = np.flatnonzero(self._starts_word)
        self._kernel = model.lm_head.weight.detach()[self._word_start_ids]
        prompt_ids = torch.tensor([self._tokenizer.encode(_PROMPT)])
        self._prompt_cache = self._decoder(prompt_ids[:, :-1]).past_key_values
        self._last_prompt_id = int(prompt_ids[0, -1])

    @property
    def subword_count(self) -> int:
        """The size of the teacher's vocabulary."""
        return len(self._starts_word)

    def encode_chunks(self, chunks: Sequence[str]) -> list[list[int]]:
        """Return the subword ids of each of `chunks` after a space."""
        return list(self._tokenizer([f" {chunk}" for chunk in chunks]).input_ids)

    def is_word(self, subword_ids: list[int]) -> bool:
        """Return whether the chunk with `subword_ids` starts with a letter."""
        return bool(self._starts_word[subword_ids[0]])

    def load_shards(self, lines: Sequence[str], directory: Path) -> Iterator[Shard]:
        """Yield the shards of `lines`, and compute those that `directory` lacks."""
        directory.mkdir(parents=True, exist_ok=True)
        for shard_lines in map(sorted, itertools.batched(lines, _LINES_PER_SHARD, strict=False)):
            digest = hashlib.sha256("\n".join([self._repository, _PROMPT, *shard_lines]).encode())
            path = directory / f"{digest.hexdigest()[:16]}.npz"
            if not path.exists():
                batches = itertools.batched(shard_lines, _LINES_PER_BATCH, strict=False)
                results = zip(*map(self._score_lines, batches), strict=True)
                ids, probabilities = map(np.concatenate, results)
                partial_path = path.with_suffix(".partial.npz")
                np.savez(partial_path, subword_ids=ids, probabilities=probabilities)
                partial_path.replace(path)
            yield Shard(shard_lines, **np.load(path))

    def _score_lines(self, lines: Sequence[str]) -> tuple[NDArray[np.uint16], NDArray[np.float16]]:
        """Score the prefix tree of `lines` in one pass, so that a shared prefix costs once."""
        nodes: dict[tuple[int, ...], int] = {}
        word_prefixes = []
        for line in lines:
            prefix: tuple[int, ...] = (self._last_prompt_id,)
            for ids in self.encode_chunks(line.split()):
                if self.is_word(ids):
                    word_prefixes.append(prefix)
                prefix += tuple(ids)
        for prefix in word_prefixes:
            for length in range(1, len(prefix) + 1):
                nodes.setdefault(prefix[:length], len(nodes))

        prompt_length = self._prompt_cache.get_seq_length()
        is_visible = torch.zeros(len(nodes), prompt_length + len(nodes), dtype=torch.bool)
        is_visible[0, :prompt_length] = True
        for prefix, index in nodes.items():
            is_visible[index] = is_visible[nodes.get(prefix[:-1], 0)]
            is_visible[index, prompt_length + index] = True
        states = self._decoder(
            torch.tensor([[prefix[-1] for prefix in nodes]]),
            attention_mask=is_visible[None, None],
            position_ids=torch.tensor([[prompt_length + len(prefix) - 1 for prefix in nodes]]),
            cache=copy.deepcopy(self._prompt_cache),
        ).last_hidden_state[0, [nodes[prefix] for prefix in word_prefixes]]
        probabilities, columns = (states @ self._kernel.T).softmax(1).topk(_TOP_COUNT)
        return self._word_start_ids[columns].astype(np.uint16), probabilities.half().numpy()
