#!/usr/bin/env python3
"""Write the values that the Go tokenizers and encoders are tested against.

    pip install torch transformers
    python hack/reference/golden.py

It runs the Hugging Face libraries in float32, and downloads both presets (2.4 GB).
"""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from tokenizers.normalizers import BertNormalizer
from transformers import AutoModel

INTERNAL = Path(__file__).resolve().parents[2] / "internal"
TAPS = (3, 6, 12)
# States are kept for this many tokens of each text, spread from first to last.
SAMPLED_TOKENS = 3


@dataclass(frozen=True)
class Preset:
    name: str
    repo: str
    revision: str

    def file(self, name: str) -> str:
        return str(hf_hub_download(self.repo, name, revision=self.revision))

    def tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(self.file("tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "[CLS]" in a text is text
        return tokenizer


SMALL = Preset(
    "small",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
BASE = Preset("base", "sentence-transformers/LaBSE", "836121a0533e5664b21c7aacc5d22951f2b8b25b")

PROSE = [
    "Marie Curie left Warsaw for Paris in 1891 and studied at the Sorbonne.",
    "Die Straßenbahn fährt vom Kölner Dom über die Deutzer Brücke.",
    "Из Новосибирска до Байкала поезд идёт больше суток.",
    "京都の金閣寺は冬になると雪で白くなる。",
    "长江从青藏高原流向上海附近的东海。",
    "부산에서 서울까지 기차로 세 시간이 걸립니다.",
    "وُلد نجيب محفوظ في القاهرة وكتب عن حاراتها.",
    "गंगा नदी वाराणसी से होकर बंगाल की खाड़ी तक बहती है।",
    "แม่น้ำเจ้าพระยาไหลผ่านกรุงเทพมหานครลงสู่อ่าวไทย",
    "Το πλοίο για τη Νάξο φεύγει από τον Πειραιά.",
    "Lake Victoria",
]
ENCODED = [*PROSE, " ".join(PROSE)]
TOKENISED = [
    *PROSE,
    "הרכבת מחיפה לירושלים עוברת בתל־אביב.",
    "சென்னையிலிருந்து மதுரைக்கு ரயில் செல்கிறது.",
    "አዲስ አበባ የኢትዮጵያ ዋና ከተማ ናት።",
    "თბილისი და Երևան",
    "İstanbul'dan IĞDIR'a, ΟΔΟΣ, Đà Nẵng",
    "می\u200cخواهم به \u200fتهران\u200e بروم",
    "Zu\u0308rich, Sa\u0303o Paulo, Hue\u0302\u0301 and Zürich",
    "Oslo 🇳🇴 and 👩\u200d🚀 in Rome😀 👍🏽 ❤\ufe0f",
    "\ufeffBerlin\r\nBonn\r\n\r\n\tUlm  ",
    "  \u00a0Lyon\u3000Nice\u2028Metz\u200bBrest",
    "Ham\u00adburg \x01Kiel\x02 Je\x7fna",
    "a\x00b \x00 \ufffd c",
    "ﬁnal ½ ㍿ Ｔｏｋｙｏ ™ №5 …",
    "𠮷野家 𐍈𐍈𐍈 \ue000 𝔸",
    "U.S.-based AT&T's $5+tax (see https://example.org/a_b?c=1)",
    "<s> [CLS] [UNK] </s> ##ing ▁x",
    "Donau" * 21,
    " ",
    "",
]


def tokens(tokenizer: Tokenizer, text: str) -> list[list[int]]:
    """Return [id, start, end] for each token, in code points as Hugging Face counts them."""
    encoding = tokenizer.encode(text, add_special_tokens=False)
    return [[i, *span] for i, span in zip(encoding.ids, encoding.offsets, strict=True)]


def write_lines(path: Path, rows: list[dict[str, object]]) -> None:
    path.parent.mkdir(exist_ok=True)
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")


def write_tokens() -> None:
    tokenizers = {"sentencepiece": SMALL.tokenizer(), "wordpiece": BASE.tokenizer()}
    for name, normalizer in {
        "wordpiece_uncased": BertNormalizer(lowercase=True),
        "wordpiece_accents": BertNormalizer(lowercase=True, strip_accents=False, handle_chinese_chars=False),
    }.items():
        tokenizers[name] = BASE.tokenizer()
        tokenizers[name].normalizer = normalizer
    for name, tokenizer in tokenizers.items():
        write_lines(
            INTERNAL / "tokenize" / "testdata" / f"{name}.jsonl",
            [{"text": text, "tokens": tokens(tokenizer, text)} for text in TOKENISED],
        )


def embedding(preset: Preset, states: torch.Tensor) -> torch.Tensor:
    if preset is SMALL:
        return states.mean(0)
    dense = load_file(preset.file("2_Dense/model.safetensors"))
    return torch.tanh(dense["linear.weight"] @ states[0] + dense["linear.bias"])


def write_states(preset: Preset) -> None:
    tokenizer = preset.tokenizer()
    model = AutoModel.from_pretrained(preset.repo, revision=preset.revision).eval()
    rows: list[dict[str, object]] = []
    states, embeddings = [], []
    for text in ENCODED:
        first, *ids, last = tokenizer.encode(text).ids
        layers = model(torch.tensor([[first, *ids, last]]), output_hidden_states=True).hidden_states
        sampled = torch.linspace(0, len(ids) - 1, SAMPLED_TOKENS).long()
        states.append(torch.cat([layers[tap][0, sampled + 1] for tap in TAPS], 1))
        cut = model(torch.tensor([[first, *ids[:64], last]])).last_hidden_state[0]
        embeddings.append(torch.nn.functional.normalize(embedding(preset, cut), dim=0))
        rows.append({"text": text, "sampled": sampled.tolist()})
    folder = INTERNAL / "transformer" / "testdata"
    write_lines(folder / f"{preset.name}.jsonl", rows)
    save_file(
        {"states": torch.stack(states).half(), "embeddings": torch.stack(embeddings).half()},
        folder / f"{preset.name}.safetensors",
    )


def main() -> None:
    write_tokens()
    with torch.inference_mode():
        for preset in (SMALL, BASE):
            write_states(preset)


if __name__ == "__main__":
    main()
