"""Self-Attentive Knowledge Tracing (Pandey and Karypis, 2019): the next item attends to earlier answers."""

from functools import cached_property
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from services.tracing.items import PADDING, Items, Vocabulary
from services.tracing.network import ItemEmbedding, Network, Shape, left_aligned, mix, pair_outcomes, renamed
from services.tracing.reader import AnswerBatch, Reader

MASKED = -1e9


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(shape.size, shape.heads, shape.dropout, batch_first=True)
        self.attention_norm = nn.LayerNorm(shape.size)
        self.feed = nn.Sequential(
            nn.Linear(shape.size, shape.size),
            nn.ReLU(),
            nn.Dropout(shape.dropout),
            nn.Linear(shape.size, shape.size),
        )
        self.feed_norm = nn.LayerNorm(shape.size)
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, queries: Tensor, earlier: Tensor) -> Tensor:
        width = queries.shape[1]
        future = torch.ones(width, width, dtype=torch.bool, device=queries.device).triu(1)
        attended, _ = self.attention(queries, earlier, earlier, attn_mask=future, need_weights=False)
        return self.finish(queries, attended)

    def finish(self, queries: Tensor, attended: Tensor) -> Tensor:
        """Apply the residual connections and the feed-forward layer to what attention read."""
        mixed = self.attention_norm(queries + self.dropout(attended))
        return self.feed_norm(mixed + self.dropout(self.feed(mixed)))


class SAKT(Network):
    def __init__(self, vocabulary: Vocabulary, shape: Shape) -> None:
        super().__init__(vocabulary, shape)
        self.query = ItemEmbedding(vocabulary, shape.size, scale=0.5)
        self.answer = ItemEmbedding(vocabulary, 2 * shape.size, scale=0.5)
        self.positions = nn.Parameter(_sinusoids(shape.window, shape.size))
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.blocks))
        self.output = nn.Linear(shape.size, 1)

    def forward(self, items: Items, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        queries = nn.functional.embedding(targets, self.query(items))
        logits = self.without_history(queries[:, :1])
        if answers.shape[1] == 1:
            return logits
        earlier = mix(self.answer(items), answers[:, :-1], responses[:, :-1])
        attended = [self.attend(query, earlier) for query in queries[:, 1:].unbind(2)]
        return torch.cat([logits, torch.stack(attended, dim=2)], dim=1)

    def attend(self, queries: Tensor, earlier: Tensor) -> Tensor:
        """Predict each query from the answers up to the one in its column."""
        earlier = earlier + self.positions[: earlier.shape[1]]
        for block in self.blocks:
            earlier = block(queries, earlier)
        return self.output(self.dropout(earlier))[..., 0]

    def without_history(self, queries: Tensor) -> Tensor:
        """Predict each query with no answer to attend to."""
        return self.output(cast(Block, self.blocks[-1]).finish(queries, torch.zeros_like(queries)))[..., 0]

    def reader(self, batch: AnswerBatch) -> "SAKTReader":
        return OneBlockReader(self, batch) if len(self.blocks) == 1 else SAKTReader(self, batch)

    @staticmethod
    def from_pykt(state: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
        window, size = state["position_emb.weight"].shape
        blocks = sum(name.endswith(".attn.in_proj_weight") for name in state)
        layers = {"attn.": "attention.", "attn_layer_norm.": "attention_norm."}
        layers |= {"FFN.FFN.": "feed.", "FFN_layer_norm.": "feed_norm."}
        prefixes = {
            f"blocks.{n}.{old}": f"blocks.{n}.{new}" for n in range(blocks) for old, new in layers.items()
        }
        return {"size": size, "window": window, "blocks": blocks}, {
            "query.concepts": state["exercise_emb.weight"],
            "answer.concepts": pair_outcomes(state["interaction_emb.weight"]),
            **renamed(state, {"position_emb.weight": "positions", "pred.": "output.", **prefixes}),
        }


class SAKTReader(Reader):
    def __init__(self, network: SAKT, batch: AnswerBatch) -> None:
        super().__init__(batch)
        self._network = network
        self._queries, self._embedded = network.query(batch.items), network.answer(batch.items)

    def predict(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        answers, responses, lengths = left_aligned(answers, responses, self._network.window)
        last = (lengths - 1).clamp(min=0)[:, None]
        asked = answers.roll(-1, dims=1).scatter(1, last, targets[:, None])
        logits = self._network.attend(self._queries[asked], mix(self._embedded, answers, responses))
        return torch.where(
            lengths > 0, logits.gather(1, last)[:, 0], self._network.without_history(self._queries[targets])
        )


class OneBlockReader(SAKTReader):
    """Reads a SAKT of one block faster, from tables of scores and values.

    With one block only the target attends, and each key and value is a token's plus a position's.
    """

    def __init__(self, network: SAKT, batch: AnswerBatch) -> None:
        super().__init__(network, batch)
        self._block = cast(Block, network.blocks[0])

    def predict(self, answers: Tensor, responses: Tensor, targets: Tensor) -> Tensor:
        answers, responses, lengths = left_aligned(answers, responses, self._network.window)
        return self._read_out(self._attend(answers, responses, targets)[1], targets, lengths > 0)

    def gains(self, rows: np.ndarray, responses: np.ndarray, depths: np.ndarray) -> Tensor:
        """Estimate each answer's gain from its exact effect on what each head reads.

        Only the layers after attention are approximated.
        """
        targets, given = self.tensor(self.batch.targets[rows]), self.tensor(self.batch.answers[rows])
        answers, outcomes, lengths = left_aligned(given, self.tensor(responses), self._network.window)
        weights, read = self._attend(answers, outcomes, targets)
        with torch.enable_grad():
            (gradient,) = torch.autograd.grad(
                self._read_out(read.requires_grad_(), targets, lengths > 0).sum(), read
            )
        token_scores, _, token_values, position_values = self._tables
        width, baseline = answers.shape[1], (gradient * read.detach()).sum(dim=2, keepdim=True)
        tokens = (2 * answers + outcomes.long())[:, None].expand_as(weights)
        by_token = (gradient.transpose(0, 1) @ token_values.mT).transpose(0, 1)
        by_position = (gradient.transpose(0, 1) @ position_values[:, :width].mT).transpose(0, 1) - baseline
        scores = token_scores[targets]
        flipped_weights = (
            weights * (scores.gather(2, tokens ^ 1) - scores.gather(2, tokens)).clamp(max=30).exp()
        )
        moved = flipped_weights * (by_token.gather(2, tokens ^ 1) + by_position)
        moved -= weights * (by_token.gather(2, tokens) + by_position)
        total_weight = (1 - weights + flipped_weights).clamp(min=1e-6)  # softmax's divisor after the flip
        gains = (moved / total_weight).sum(dim=1) * (1 - 2 * outcomes)
        columns = torch.arange(-given.shape[1], 0, device=given.device) + lengths[:, None]
        return gains.gather(1, columns.clamp(min=0)) * (columns >= 0)

    def _attend(self, answers: Tensor, responses: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Attend over left-aligned answers. Returns weights [rows, heads, columns] and the heads' reads."""
        token_scores, position_scores, token_values, position_values = self._tables
        width, heads = answers.shape[1], self._network.shape.heads
        wrong, right = ((2 * answers + outcome)[:, None].expand(-1, heads, -1) for outcome in (0, 1))
        scores = token_scores[targets]
        scores = torch.lerp(scores.gather(2, wrong), scores.gather(2, right), responses[:, None])
        weights = (scores + position_scores[targets, :, :width]).softmax(dim=2)
        on_right = weights * responses[:, None]
        by_token = weights.new_zeros(len(answers), heads, token_values.shape[1])
        by_token = by_token.scatter_add_(2, wrong, weights - on_right).scatter_add_(2, right, on_right)
        read = by_token.transpose(0, 1) @ token_values + weights.transpose(0, 1) @ position_values[:, :width]
        return weights, read.transpose(0, 1)

    def _read_out(self, read: Tensor, targets: Tensor, answered: Tensor) -> Tensor:
        attended = self._block.attention.out_proj(read.flatten(1)) * answered[:, None]
        return self._network.output(self._block.finish(self._queries[targets], attended))[:, 0]

    @cached_property
    def _tables(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Scores [targets, heads, tokens or positions] and values [heads, tokens or positions, head size]."""
        attention, shape = self._block.attention, self._network.shape
        to_query, to_key, to_value = attention.in_proj_weight.view(3, shape.heads, -1, shape.size)
        # The keys' bias adds the same to every score, which softmax ignores.
        query_bias, _, value_bias = attention.in_proj_bias.view(3, shape.heads, 1, -1)
        queries = self._queries[: self.batch.target_count] @ to_query.mT + query_bias
        query_by_key = (queries @ to_key).transpose(0, 1) / queries.shape[2] ** 0.5
        tokens, positions = self._embedded.view(-1, shape.size), self._network.positions
        token_scores = query_by_key @ tokens.T
        token_scores[..., 2 * PADDING : 2 * PADDING + 2] = MASKED
        return (
            token_scores,
            query_by_key @ positions.T,
            tokens @ to_value.mT + value_bias,
            positions @ to_value.mT,
        )


def _sinusoids(count: int, size: int) -> Tensor:
    """Make starting values for the positions, so that nearby ones begin alike."""
    angles = torch.arange(count)[:, None] / 1000 ** (torch.arange(size) // 2 * 2 / size)
    return 0.5 * torch.sin(angles + torch.arange(size) % 2 * torch.pi / 2)
