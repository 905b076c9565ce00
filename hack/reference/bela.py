#!/usr/bin/env python3
"""Write a checkpoint in BELA's layout, and what a PyTorch forward pass makes of some texts.

    pip install torch transformers sentencepiece protobuf
    python hack/reference/bela.py tiny internal/bela/testdata
    python hack/reference/bela.py FacebookAI/xlm-roberta-base FOLDER

The heads and the entity vectors are random. The forward pass shares no code with the Go one.
"""

import argparse
import io
import json
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path

import sentencepiece
import torch
from huggingface_hub import hf_hub_download
from torch import nn
from transformers import XLMRobertaConfig, XLMRobertaModel

TEXTS = [
    "Oslo is cold",
    "Marie Curie left Warsaw for Paris in 1891.",
    "  Поезд из Москвы   идёт в Казань ",
    "京都の金閣寺は冬に白くなる",
    "🎉 Lagos, Accra and Lomé",
]
ENTITIES, LONGEST_SPAN, LEAST_MENTION = 200, 11, 0.2


class Joint(nn.Module):
    """The modules carry the names that they have in the released checkpoints."""

    def __init__(self, encoder: XLMRobertaModel, dim: int) -> None:
        super().__init__()
        self.encoder = nn.ModuleDict({"transformer": encoder})
        self.project_encoder_op = nn.Sequential(nn.Linear(encoder.config.hidden_size, dim), nn.LayerNorm(dim))
        self.mention_encoder = nn.ModuleDict({"bound_classifier": nn.Linear(dim, 3)})
        self.span_encoder = nn.ModuleDict({"mention_mlp": nn.Linear(2 * dim, dim)})
        hidden = [[nn.Linear(width, dim), nn.ReLU(), nn.Dropout(0.2)] for width in (4 * dim + 2, dim)]
        self.el_encoder = nn.ModuleDict({"mlp": nn.Sequential(*hidden[0], *hidden[1], nn.Linear(dim, 1))})

    def mentions(self, ids: list[int], entities: torch.Tensor) -> Iterator[tuple[int, int, int, float, float]]:
        """Yield first piece, last piece, entity row, mention score and link score."""
        states = self.encoder["transformer"](torch.tensor([[0, *ids, 2]])).last_hidden_state[0, 1:-1]
        h = self.project_encoder_op(states)
        start, end, inside = self.mention_encoder["bound_classifier"](h).T
        for i in range(len(ids)):
            for j in range(i, min(len(ids), i + LONGEST_SPAN)):
                md = torch.sigmoid(start[i] + end[j] + inside[i : j + 1].sum())
                if md > LEAST_MENTION:
                    m = self.span_encoder["mention_mlp"](torch.cat([h[i], h[j]]))
                    ed, row = (entities @ m).max(0)
                    e = entities[row]
                    el = self.el_encoder["mlp"](torch.cat([m, e, m - e, m * e, md[None], ed[None]])).sigmoid()
                    yield i, j, int(row), float(md), float(el)


def tiny() -> tuple[XLMRobertaModel, bytes]:
    tokenizer = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS), model_writer=tokenizer, vocab_size=100, hard_vocab_limit=False,
        character_coverage=1, normalization_rule_name="identity", minloglevel=2,
    )  # fmt: skip
    config = XLMRobertaConfig(
        vocab_size=102, hidden_size=64, intermediate_size=64, num_hidden_layers=2, num_attention_heads=1,
        max_position_embeddings=514, type_vocab_size=1, layer_norm_eps=1e-5, initializer_range=0.2,
    )  # fmt: skip
    return XLMRobertaModel(config), tokenizer.getvalue()


class Trap:
    """Python runs this command when it loads the pickle."""

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return exec, ("open('executed', 'w')",)


def save_checkpoint(model: Joint, path: Path) -> None:
    """Store the tensors as views of one storage, the matrices transposed, as sharded training may."""
    tensors = model.state_dict()
    flat = torch.cat([tensor.t().flatten() for tensor in tensors.values()])
    views, at = OrderedDict(), 0
    for name, tensor in tensors.items():
        views[name] = flat[at : at + tensor.numel()].view(tensor.t().shape).t()
        at += tensor.numel()
    views["encoder.transformer.embeddings.position_ids"] = torch.arange(514)[None]
    torch.save({"epoch": 3, "global_step": 2**40, "state_dict": views, "callbacks": [Trap(), 0.5, None]}, path)


def expected(model: Joint, tokenizer: bytes, entities: torch.Tensor, text: str) -> dict[str, object]:
    pieces = sentencepiece.SentencePieceProcessor(model_proto=tokenizer).encode(text, return_type="proto").pieces
    best: dict[tuple[int, int], dict[str, object]] = {}
    found = model.mentions([piece.id + 1 if piece.id else 3 for piece in pieces], entities)
    # Of two spans with the same characters, the likelier stands.
    for i, j, row, md, el in sorted(found, key=lambda mention: mention[3]):
        before, through = (text.encode()[:at].decode() for at in (pieces[i].begin, pieces[j].end))
        end = len(through)
        start = end - len(through[len(before) :].lstrip())
        if pieces[j].surface.strip():
            best[start, end] = {"start": start, "end": end, "entity": f"Q{row}", "md": round(md, 6), "el": round(el, 6)}
    return {"text": text, "spans": [best[span] for span in sorted(best)]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("encoder", help="tiny, or the name of an XLM-R on Hugging Face")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    torch.manual_seed(1)
    if args.encoder == "tiny":
        (encoder, tokenizer), dim = tiny(), 24
    else:
        encoder, dim = XLMRobertaModel.from_pretrained(args.encoder), 300
        tokenizer = Path(hf_hub_download(args.encoder, "sentencepiece.bpe.model")).read_bytes()
    model, entities = Joint(encoder, dim).eval(), torch.randn(ENTITIES, dim) * (0.5 + torch.rand(ENTITIES, 1))
    with torch.no_grad():
        model.mention_encoder["bound_classifier"].bias[2] = -0.7  # so that some spans fail
        for name, vector in model.named_parameters():
            if vector.dim() == 1 and "bound" not in name:  # New norms and biases are all ones and zeros.
                vector += 0.02 * torch.randn_like(vector)
        args.out.mkdir(parents=True, exist_ok=True)
        save_checkpoint(model, args.out / "model.ckpt")
        rows = [expected(model, tokenizer, entities, text) for text in TEXTS]
    torch.save(entities, args.out / "embeddings.pt")
    (args.out / "index.txt").write_text("".join(f"Q{row}\n" for row in range(ENTITIES)))
    (args.out / "tokenizer.model").write_bytes(tokenizer)
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
    (args.out / "expected.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
