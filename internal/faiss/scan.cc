// Searches the lists of a fast-scan index as FAISS does. conda-forge's build has
// no AVX-512, and waits for memory at the start of each list.
#include <faiss/IndexIVFPQFastScan.h>
#include <faiss/invlists/BlockInvertedLists.h>
#include <immintrin.h>

#include <algorithm>
#include <vector>

#include "shim.hh"

namespace {

// A block has the codes of 32 vectors, in 16 bytes for each part of a vector: those
// of vectors 0 to 7 and 8 to 15 alternate in the low nibbles, and the rest in the high ones.
constexpr size_t kBlock = 32, kChoices = 16, kLine = 64;
// How far the fetching of codes runs ahead of their use, in bytes.
constexpr size_t kAhead = 4096;

// Table has the query's product with each choice for each part, as a byte. A sum of bytes stands for sum / scale + offset.
struct Table {
  Table(const faiss::ProductQuantizer &pq, const float *query) : bytes(pq.M * kChoices + kLine) {
    std::vector<float> products(pq.M * kChoices);
    float widest = 1e-20f, total = 1e-20f;
    for (size_t part = 0; part < pq.M; part++) {
      float *row = &products[part * kChoices];
      const float *choices = pq.get_centroids(part, 0), x = query[2 * part], y = query[2 * part + 1];
      for (size_t c = 0; c < kChoices; c++) row[c] = x * choices[2 * c] + y * choices[2 * c + 1];
      float low = row[0], high = row[0];
      for (size_t c = 1; c < kChoices; c++) low = std::min(low, row[c]), high = std::max(high, row[c]);
      for (size_t c = 0; c < kChoices; c++) row[c] -= low;
      widest = std::max(widest, high - low), total += high - low, offset += low;
    }
    scale = std::min(UINT8_MAX / widest, (UINT16_MAX - pq.M) / total);  // Each part may round up.
    uint8_t *__restrict to = bytes.data();
    const float factor = scale;
    for (const float product : products) *to++ = static_cast<int32_t>(product * factor + 0.5f);
  }

  std::vector<uint8_t> bytes;
  float scale, offset = 0;
};

// Best keeps at least the k highest sums that it is offered.
struct Best {
  struct Hit {
    int32_t sum;
    faiss::idx_t row;
  };

  void offer(Hit hit) {
    if (hits.push_back(hit); hits.size() < 2 * k + kBlock) return;
    std::nth_element(hits.begin(), hits.begin() + k - 1, hits.end(), higher);
    hits.resize(k);
    floor = hits.back().sum + 1;
  }

  static constexpr auto higher = [](const Hit &a, const Hit &b) { return a.sum > b.sum; };
  size_t k;
  std::vector<Hit> hits;
  // floor is the least sum that is still of use.
  int32_t floor = 0;
};

// Each kind of CPU looks up the codes of a few parts at once, and adds the bytes in
// pairs: a word's high byte is summed apart as well, and taken out at the end.
struct Avx512 {
  typedef uint16_t Words __attribute__((vector_size(64)));
  [[gnu::target("avx512bw")]] static void look_up(const uint8_t *table, const uint8_t *codes, size_t left, Words &low, Words &high) {
    const __m512i choices = _mm512_loadu_si512(table), nibble = _mm512_set1_epi8(15);
    const __m512i pairs = left < kLine ? _mm512_maskz_loadu_epi32(0xff, codes) : _mm512_loadu_si512(codes);
    low = Words(_mm512_shuffle_epi8(choices, pairs & nibble));
    high = Words(_mm512_shuffle_epi8(choices, _mm512_srli_epi16(pairs, 4) & nibble));
  }
};

struct Avx2 {
  typedef uint16_t Words __attribute__((vector_size(32)));
  [[gnu::target("avx2")]] static void look_up(const uint8_t *table, const uint8_t *codes, size_t, Words &low, Words &high) {
    const __m256i choices = _mm256_loadu_si256(reinterpret_cast<const __m256i *>(table)), nibble = _mm256_set1_epi8(15);
    const __m256i pairs = _mm256_loadu_si256(reinterpret_cast<const __m256i *>(codes));
    low = Words(_mm256_shuffle_epi8(choices, pairs & nibble));
    high = Words(_mm256_shuffle_epi8(choices, _mm256_srli_epi16(pairs, 4) & nibble));
  }
};

typedef uint16_t Eight __attribute__((vector_size(16)));

struct Block {
  const uint8_t *codes;
  const faiss::idx_t *rows;
  size_t count;
};

template <typename Cpu>
void scan(const uint8_t *table, const std::vector<Block> &blocks, size_t size, Best &best) {
  typedef typename Cpu::Words Words;
  for (size_t b = 0; b < blocks.size(); b++) {
    const uint8_t *codes = blocks[b].codes, *ahead = blocks[std::min(b + 1 + kAhead / size, blocks.size() - 1)].codes;
    Words low_pairs = {}, low_odd = {}, high_pairs = {}, high_odd = {}, low, high;
    for (size_t at = 0; at < size; at += sizeof(Words)) {
      __builtin_prefetch(ahead + at);
      Cpu::look_up(table + at, codes + at, size - at, low, high);
      low_pairs += low, low_odd += low >> 8, high_pairs += high, high_odd += high >> 8;
    }
    const Words quarters[] = {low_pairs - (low_odd << 8), low_odd, high_pairs - (high_odd << 8), high_odd};
    Eight sums[4] = {}, above = {};
    for (size_t q = 0; q < 4; q++) {
      for (size_t lane = 0; lane < sizeof(Words) / sizeof(Eight); lane++) sums[q] += reinterpret_cast<const Eight *>(&quarters[q])[lane];
      above |= Eight(sums[q] >= static_cast<uint16_t>(best.floor));
    }
    if (_mm_movemask_epi8(__m128i(above)) == 0) continue;
    for (size_t i = 0; i < blocks[b].count; i++) {
      if (sums[i / 8][i % 8] >= best.floor) best.offer({sums[i / 8][i % 8], blocks[b].rows[i]});
    }
  }
}

[[gnu::flatten, gnu::target("avx512bw,avx512vl")]] void scan_avx512(const uint8_t *table, const std::vector<Block> &blocks, size_t size, Best &best) {
  scan<Avx512>(table, blocks, size, best);
}

[[gnu::flatten, gnu::target("avx2")]] void scan_avx2(const uint8_t *table, const std::vector<Block> &blocks, size_t size, Best &best) {
  scan<Avx2>(table, blocks, size, best);
}

}  // namespace

bool search_lists(const faiss::Index *any, int64_t n, const float *queries, int64_t k, float *scores, int64_t *rows) {
  const auto *index = dynamic_cast<const faiss::IndexIVFPQFastScan *>(any);
  if (index == nullptr || index->pq.dsub != 2 || index->bbs != kBlock || index->by_residual) return false;
  const auto &stored = dynamic_cast<const faiss::BlockInvertedLists &>(*index->invlists);
  const size_t probes = std::min(index->nprobe, index->nlist), size = index->M2 * kChoices;
  std::vector<float> nearness(n * probes);
  std::vector<faiss::idx_t> lists(n * probes);
  index->quantizer->search(n, queries, probes, nearness.data(), lists.data());
  std::fill(rows, rows + n * k, -1);
  std::vector<Block> blocks;
  for (int64_t q = 0; q < n; q++) {
    blocks.clear();
    for (size_t probe = 0; probe < probes && lists[q * probes + probe] >= 0; probe++) {
      const auto &members = stored.ids[lists[q * probes + probe]];
      const uint8_t *codes = stored.codes[lists[q * probes + probe]].data();
      for (size_t first = 0; first < members.size(); first += kBlock, codes += size) {
        blocks.push_back({codes, &members[first], std::min(kBlock, members.size() - first)});
      }
    }
    const Table table(index->pq, queries + q * index->d);
    Best best{static_cast<size_t>(k)};
    (__builtin_cpu_supports("avx512bw") ? scan_avx512 : scan_avx2)(table.bytes.data(), blocks, size, best);
    std::sort(best.hits.begin(), best.hits.end(), Best::higher);
    for (size_t i = 0; i < std::min(best.k, best.hits.size()); i++) {
      scores[q * k + i] = best.hits[i].sum / table.scale + table.offset, rows[q * k + i] = best.hits[i].row;
    }
  }
  return true;
}
