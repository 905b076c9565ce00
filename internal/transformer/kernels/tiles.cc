// Integer products on Intel's AMX tiles.
#include "compute.hh"

#if defined(__x86_64__) && defined(__linux__)

#include <immintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>

bool linkfleet::HasTiles() {
  constexpr int kRequestPermission = 0x1023, kTileData = 18;  // Linux's ARCH_REQ_XCOMP_PERM
  static const bool granted =
      __builtin_cpu_supports("amx-int8") && syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return granted;
}

#pragma GCC target("amx-tile,amx-int8")

namespace linkfleet {
namespace {

// A tile has up to 16 rows of 64 bytes. A block is 2 × 2 tiles of sums: tiles 0
// to 3 hold it, 4 and 5 its rows of bytes, and 6 and 7 its columns of weights.
constexpr size_t kTile = 16, kTileBytes = 64, kBlock = 2 * kTile;

struct alignas(64) TileShapes {
  uint8_t palette = 1, reserved[15] = {};
  uint16_t bytes[16] = {};
  uint8_t rows[16] = {};
};

void ShapeTiles(size_t block_rows) {
  const size_t upper = std::min(block_rows, kTile), lower = block_rows - upper;
  const size_t rows[] = {upper, upper, lower, lower, upper, lower, kTile, kTile};
  TileShapes shapes;
  for (size_t tile = 0; tile < std::size(rows); tile++) {
    shapes.rows[tile] = rows[tile];
    shapes.bytes[tile] = rows[tile] > 0 ? kTileBytes : 0;
  }
  // GCC's intrinsics do not tell the optimiser all the memory that they read.
  asm volatile("" : : "r"(&shapes) : "memory");
  _tile_loadconfig(&shapes);
}

// MultiplyBlocks does `blocks` blocks of block_rows rows each. A panel of
// weights serves them all while it is in the nearest cache.
void MultiplyBlocks(const uint8_t *bytes, const int8_t *weights, size_t blocks, size_t block_rows, size_t inputs,
                    size_t outputs, int32_t *sums) {
  if (blocks == 0 || block_rows == 0) return;
  ShapeTiles(block_rows);
  const bool tall = block_rows > kTile;
  const size_t sums_stride = outputs * sizeof(int32_t);
  const size_t lines_ahead = (kBlock + blocks - 1) / blocks;
  for (size_t column = 0; column < outputs; column += kBlock) {
    const int8_t *left = weights + column * inputs, *right = left + kTile * inputs;
    // Weights come from far away, so the next panel is fetched during this one.
    const int8_t *ahead = left + kBlock * inputs;
    for (size_t row = 0; row < blocks * kBlock; row += kBlock) {
      _tile_zero(0);
      _tile_zero(1);
      if (tall) {
        _tile_zero(2);
        _tile_zero(3);
      }
      for (size_t k = 0; k < inputs; k += kTileBytes) {
        _tile_loadd(4, bytes + row * inputs + k, inputs);
        _tile_loadd(6, left + k * kTile, kTileBytes);
        _tile_dpbusd(0, 4, 6);
        _tile_loadd(7, right + k * kTile, kTileBytes);
        _tile_dpbusd(1, 4, 7);
        if (tall) {
          _tile_loadd(5, bytes + (row + kTile) * inputs + k, inputs);
          _tile_dpbusd(2, 5, 6);
          _tile_dpbusd(3, 5, 7);
        }
        for (size_t line = 0; line < lines_ahead; line++, ahead += kTileBytes) _mm_prefetch(ahead, _MM_HINT_T1);
      }
      int32_t *block = sums + row * outputs + column;
      _tile_stored(0, block, sums_stride);
      _tile_stored(1, block + kTile, sums_stride);
      if (tall) {
        _tile_stored(2, block + kTile * outputs, sums_stride);
        _tile_stored(3, block + kTile * outputs + kTile, sums_stride);
      }
    }
  }
}

}  // namespace

void MultiplyTiles(const uint8_t *bytes, const int8_t *tiled_weights, size_t rows, size_t inputs, size_t outputs,
                   int32_t *sums) {
  // ONNX Runtime's own products shape the tiles once for each thread, and
  // expect to find them so.
  TileShapes before;
  _tile_storeconfig(&before);
  const size_t whole = rows / kBlock * kBlock;
  MultiplyBlocks(bytes, tiled_weights, whole / kBlock, kBlock, inputs, outputs, sums);
  MultiplyBlocks(bytes + whole * inputs, tiled_weights, 1, rows - whole, inputs, outputs, sums + whole * outputs);
  _tile_loadconfig(&before);
}

}  // namespace linkfleet

#else

bool linkfleet::HasTiles() { return false; }
void linkfleet::MultiplyTiles(const uint8_t *, const int8_t *, size_t, size_t, size_t, int32_t *) { __builtin_trap(); }

#endif
