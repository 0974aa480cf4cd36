"""The transition-based chunker of Lample et al. 2016.

SHIFT moves a word from the buffer to the stack, and OUT to the output. A REDUCE for each label turns the whole stack
into one chunk of the output. An LSTM reads each of the buffer, the stack, the output and the actions so far.
"""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from hf_tagger.corpus.schemes import BIO, WORD_LABELS, Scheme
from hf_tagger.errors import TaggerError
from hf_tagger.modeling.decoders.softmax import SoftmaxDecoder
from hf_tagger.modeling.recurrent import Recurrent, picked

SHIFT, OUT, REDUCE = range(3)
"""A label's action is REDUCE plus its number."""
_ACTION_SIZE = 32


class StackLstmDecoder(SoftmaxDecoder):
    reads_scores = can_be_exported = False

    def __init__(self, tags: Sequence[str], scheme: Scheme | None, *, size: PositiveInt = 100) -> None:
        super().__init__(tags, scheme)
        if scheme is WORD_LABELS:
            raise TaggerError("The stack-lstm decoder finds spans, and these labels are one a word. Use --decoder crf.")
        self._spelling, self.inputs = scheme or BIO, 2 * size
        self.labels = sorted(set(filter(None, map(self._spelling.label_of, tags))))
        self.buffer = Recurrent(self.inputs, size, backward=True)
        self.stack, self.output = (nn.LSTM(self.inputs, size, batch_first=True) for _ in range(2))
        self.history = nn.LSTM(_ACTION_SIZE, _ACTION_SIZE, batch_first=True)
        self.actions = nn.Embedding(REDUCE + len(self.labels), _ACTION_SIZE)
        self.compose = nn.Sequential(nn.Linear(size + _ACTION_SIZE, self.inputs), nn.Tanh())
        self.choose = nn.Sequential(
            nn.Linear(self.inputs + 3 * size + _ACTION_SIZE, self.inputs),
            nn.ReLU(),
            nn.Dropout(0.3),
            nn.Linear(self.inputs, REDUCE + len(self.labels)),
        )

    def forward(self, emissions: Tensor, labels: Tensor, *flags: Tensor) -> Tensor:
        lengths = [length for length in flags[0].sum(1).tolist() if length]
        if not lengths:
            return 0 * emissions.sum()
        actions = [self._oracle([self.tags[tag] for tag in row.tolist()]) for row in labels[flags[0]].split(lengths)]
        return -self.log_likelihoods(pad_sequence(list(emissions[flags[0]].split(lengths)), True), actions).sum()

    def imitation_loss(self, emissions: Tensor, targets: Tensor, *flags: Tensor) -> Tensor:
        """It has no marginals, so it learns each word's most likely tag."""
        return self.forward(emissions, targets.argmax(2), *flags)

    def log_likelihoods(self, words: Tensor, actions: list[list[int]]) -> Tensor:
        """Of each row's actions (R,), on its words (R, V, inputs). All the states are known, so each LSTM runs once."""
        states, items, chunks = _replay(actions, words.shape[1])

        def padded(rows: Sequence[Sequence[Any]]) -> Tensor:
            return pad_sequence([torch.tensor(row) for row in rows], True).to(words.device)

        word, chunk, depth, done, action = padded(states).unbind(2)  # (R, steps)
        flat = words.flatten(0, 1)
        tops = _with_empty(self.stack(flat[padded(chunks or [[0]])])[0])  # (chunks, 1 + depth, size)
        item_word, item_chunk, item_depth, item_action = padded(items).unbind(2)
        composed = self._composed(tops[item_chunk, item_depth], item_action)
        outputs = _with_empty(self.output(torch.where(item_action[..., None] == OUT, flat[item_word], composed))[0])
        lengths = torch.tensor([sum(one < REDUCE for one in row) for row in actions], device=words.device)[:, None]
        history = _with_empty(self.history(self.actions(action))[0])[:, :-1]
        parts = picked(self._ahead(words, lengths), word), tops[chunk, depth], picked(outputs, done), history
        chosen = self._choices(parts, word < lengths, depth > 0).gather(2, action[..., None]).squeeze(2)
        return torch.where(padded([[True] * len(row) for row in actions]), chosen, 0).sum(1)

    def greedy(self, words: Tensor, lengths: Tensor) -> list[list[tuple[int, float]]]:
        """Each row's actions with their log probabilities, taking the best at each step."""
        ahead, rows = self._ahead(words, lengths[:, None]), torch.arange(len(words), device=words.device)
        layers = self.stack, self.output, self.history
        stack, output, history = (words.new_zeros(2, len(words), layer.hidden_size) for layer in layers)
        word, is_open = torch.zeros_like(lengths), lengths < 0
        found: list[list[tuple[int, float]]] = [[] for _ in rows]
        while (active := (word < lengths) | is_open).any():
            front = ahead[rows, word]
            score, action = self._choices((front, stack[0], output[0], history[0]), word < lengths, is_open).max(1)
            for own, is_active, *step in zip(found, active.tolist(), action.tolist(), score.tolist(), strict=True):
                own += [(step[0], step[1])] * is_active
            own_word, is_open = front[:, : self.inputs], active & (action == SHIFT)
            item = torch.where(action[:, None] == OUT, own_word, self._composed(stack[0], action))
            output = torch.where(is_open[:, None], output, _step(self.output, item, output))
            stack = _step(self.stack, own_word, stack) * is_open[:, None]
            history = _step(self.history, self.actions(action), history)
            word = word + (active & (action < REDUCE))
        return found

    def state_scores(self, emissions: Tensor, is_word: Tensor) -> Tensor:
        """Each word's tag gets the probability of the actions that gave it, and the other tags share the rest."""
        ids, tags, logs = {tag: index for index, tag in enumerate(self.tags)}, [], list[float]()
        for steps in self.greedy(emissions, is_word.sum(1)):
            spans, first, start = [], len(logs), 0
            for action, score in steps:
                if action >= REDUCE:
                    spans.append((start, len(logs) - first, self.labels[action - REDUCE]))
                    logs[-1] += score
                else:
                    logs.append(score)
                start = start if action == SHIFT else len(logs) - first
            tags += [ids.get(tag, 0) for tag in self._spelling.encode(spans, len(logs) - first)]
        odds = emissions.new_tensor(logs).exp().clamp(1.01 / len(ids), 1 - 1e-6)[:, None]
        is_chosen = torch.tensor(tags, device=odds.device)[:, None] == torch.arange(len(ids), device=odds.device)
        scores = emissions.new_zeros(*is_word.shape, len(ids))
        scores[is_word] = torch.where(is_chosen, odds, (1 - odds) / (len(ids) - 1)).log()
        return scores

    def _oracle(self, tags: list[str]) -> list[int]:
        actions = []
        for tag, following in zip(tags, [*tags[1:], "O"], strict=True):
            label = self._spelling.label_of(tag)
            actions.append(OUT if label is None else SHIFT)
            if label is not None and not self._spelling.joins(tag, following):
                actions.append(REDUCE + self.labels.index(label))
        return actions

    def _ahead(self, words: Tensor, lengths: Tensor) -> Tensor:
        """The word at the front of the buffer and the buffer's state, for each place and one past the end."""
        mask = torch.arange(words.shape[1], device=words.device) < lengths
        return nn.functional.pad(torch.cat([words, self.buffer(words, mask)], 2) * mask[..., None], (0, 0, 0, 1))

    def _composed(self, top: Tensor, action: Tensor) -> Tensor:
        return self.compose(torch.cat([top, self.actions(action)], -1))

    def _choices(self, parts: Sequence[Tensor], has_word: Tensor, is_open: Tensor) -> Tensor:
        legal = torch.stack([has_word, has_word & ~is_open, *[is_open] * len(self.labels)], -1)
        return self.choose(torch.cat(list(parts), -1)).masked_fill(~legal, -1e9).log_softmax(-1)


def _replay(actions: list[list[int]], width: int) -> tuple[list[list[Any]], list[list[Any]], list[list[int]]]:
    """Each row's state before each action, each row's output items, and the words of all the chunks."""
    states: list[list[Any]] = [[] for _ in actions]
    items: list[list[Any]] = [[] for _ in actions]
    chunks: list[list[int]] = []
    for row, own in enumerate(actions):
        word = depth = 0
        for action in own:
            chunk = max(len(chunks) - 1, 0)
            states[row].append((word, chunk, depth, len(items[row]), action))
            if action == SHIFT:
                chunks += [[]] * (depth == 0)
                chunks[-1].append(row * width + word)
            else:
                items[row].append((row * width + word if action == OUT else 0, chunk, depth, action))
            word, depth = word + (action < REDUCE), depth + 1 if action == SHIFT else 0
    return states, items, chunks


def _with_empty(states: Tensor) -> Tensor:
    return nn.functional.pad(states, (0, 0, 1, 0))


def _step(layer: nn.LSTM, vector: Tensor, state: Tensor) -> Tensor:
    return torch.stack(torch.lstm_cell(vector, state.unbind(), *layer.parameters()))
