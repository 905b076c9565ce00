// A vector's code is all that an index keeps of it: for IVF, the number of its
// list and then its product code. FAISS can make codes, but cannot move those
// of its fast-scan indexes in or out.
#include <faiss/IndexFlatCodes.h>
#include <faiss/IndexIVFFastScan.h>
#include <faiss/impl/pq4_fast_scan.h>
#include <faiss/invlists/BlockInvertedLists.h>

#include <vector>

#include "shim.hh"

namespace {

void add_to_lists(faiss::IndexIVFFastScan &index, int64_t n, const uint8_t *codes) {
  const size_t prefix = index.coarse_code_size(), size = prefix + index.code_size;
  std::vector<std::vector<int64_t>> members(index.nlist);
  for (int64_t i = 0; i < n; i++) members[index.decode_listno(codes + i * size)].push_back(i);
  auto &lists = dynamic_cast<faiss::BlockInvertedLists &>(*index.invlists);
  std::vector<uint8_t> gathered;
  for (size_t list = 0; list < index.nlist; list++) {
    if (members[list].empty()) continue;
    const size_t before = lists.list_size(list), after = before + members[list].size();
    lists.resize(list, after);
    gathered.clear();
    for (size_t place = before; const int64_t i : members[list]) {
      lists.ids[list][place++] = index.ntotal + i;
      gathered.insert(gathered.end(), codes + i * size + prefix, codes + (i + 1) * size);
    }
    faiss::pq4_pack_codes_range(gathered.data(), index.M, before, after, index.bbs, index.M2, lists.codes[list].data());
  }
}

void copy_from_lists(const faiss::IndexIVFFastScan &index, uint8_t *codes) {
  const size_t prefix = index.coarse_code_size(), size = prefix + index.code_size;
  for (size_t list = 0; list < index.nlist; list++) {
    const uint8_t *packed = index.invlists->get_codes(list);
    const faiss::idx_t *ids = index.invlists->get_ids(list);
    for (size_t place = 0; place < index.invlists->list_size(list); place++) {
      uint8_t *code = codes + ids[place] * size;
      index.encode_listno(list, code);
      for (size_t m = 0; m < index.M; m++) {
        code[prefix + m / 2] |= faiss::pq4_get_packed_element(packed, index.bbs, index.M2, place, m) << m % 2 * 4;
      }
    }
  }
}

}  // namespace

size_t lf_code_size(const lf_index *index) { return unwrap(index)->sa_code_size(); }

char *lf_encode(const lf_index *index, int64_t n, const float *vectors, uint8_t *codes) {
  return guarded([&] { unwrap(index)->sa_encode(n, vectors, codes); });
}

char *lf_add_codes(lf_index *index, int64_t n, const uint8_t *codes) {
  return guarded([&] {
    if (auto *ivf = dynamic_cast<faiss::IndexIVFFastScan *>(unwrap(index))) {
      add_to_lists(*ivf, n, codes);
    } else {
      auto &flat = dynamic_cast<faiss::IndexFlatCodes &>(*unwrap(index));
      flat.codes.insert(flat.codes.end(), codes, codes + n * flat.code_size);
    }
    unwrap(index)->ntotal += n;
  });
}

char *lf_codes(const lf_index *index, uint8_t *codes) {
  return guarded([&] {
    if (auto *ivf = dynamic_cast<faiss::IndexIVFFastScan *>(unwrap(index))) {
      copy_from_lists(*ivf, codes);
    } else {
      const auto &flat = dynamic_cast<faiss::IndexFlatCodes &>(*unwrap(index));
      std::copy(flat.codes.begin(), flat.codes.end(), codes);
    }
  });
}
