"""Time faiss-cpu on a shard's label vectors, as the peer of the knn row.

Each kind of index gets its quickest setting that reaches the recall. The last line is JSON.
"""

import argparse
import json
import time
from typing import Any, TypeAlias

import faiss
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Vectors: TypeAlias = NDArray[np.float32]
STEPS = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)


def kinds(count: int, dim: int) -> dict[str, list[list[str]]]:
    """Map factory strings to series of settings, each from the quickest to the most exact."""
    lists = 2 ** round(np.log2(2 * np.sqrt(count)))
    return {
        f"IVF{lists},SQ8": [[f"nprobe={n}" for n in STEPS]],
        f"IVF{lists},PQ{dim // 2}x4fs,Refine(SQ8)": [[f"nprobe={n},k_factor_rf={f}" for n in STEPS] for f in (2, 4, 8)],
        "HNSW32,SQ8": [[f"efSearch={n}" for n in STEPS]],
    }


def measure(index: faiss.Index, vectors: Vectors, queries: Vectors, floors: Vectors, args: argparse.Namespace) -> tuple[float, float]:
    """Return the recall, and the queries a second of processor time."""
    began = time.process_time()
    found = [index.search(queries[i : i + args.batch], args.k)[1] for i in range(0, len(queries), args.batch)]
    rate = len(queries) / (time.process_time() - began)
    rows = np.concatenate(found)
    scores = np.einsum("qd,qkd->qk", queries, vectors[rows])
    return float(((scores >= floors[:, None] - args.tie) & (rows >= 0)).mean()), rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("queries")
    for name, kind in {"k": int, "batch": int, "recall": float, "tie": float}.items():
        parser.add_argument(f"--{name}", type=kind, required=True)
    args = parser.parse_args()
    with safe_open(args.table, "numpy") as table:
        vectors = table.get_tensor("vectors").astype(np.float32)
    faiss.normalize_L2(vectors)
    count, dim = vectors.shape
    queries = np.fromfile(args.queries, np.float32).reshape(-1, dim)
    floors = faiss.knn(queries, vectors, args.k, faiss.METRIC_INNER_PRODUCT)[0][:, -1]
    cores = faiss.omp_get_max_threads()
    searches: list[dict[str, Any]] = []
    for factory, series in kinds(count, dim).items():
        faiss.omp_set_num_threads(cores)
        index = faiss.index_factory(dim, factory, faiss.METRIC_INNER_PRODUCT)
        index.train(vectors[:: max(1, count // 45_000)])
        index.add(vectors)
        faiss.omp_set_num_threads(1)
        reached = []
        for settings in series:
            for setting in settings:
                faiss.ParameterSpace().set_index_parameters(index, setting)
                recall, rate = measure(index, vectors, queries, floors, args)
                if recall >= args.recall:
                    reached.append((rate, recall))
                    break
        if reached:
            rate, recall = max(reached)
            searches.append({"name": f"faiss-cpu, {factory}", "recall": recall, "rate": rate})
    print(json.dumps({"floors": floors.tolist(), "searches": searches}))


if __name__ == "__main__":
    main()
