// Wraps the arithmetic as ONNX Runtime operators. The graph builder has checked
// every shape.
#define ORT_API_MANUAL_INIT  // Go loads the library, so nothing links against it
#include <dlfcn.h>
#include <onnxruntime/core/session/onnxruntime_lite_custom_op.h>

#include <cstring>

#include "compute.hh"
#include "kernels.h"

namespace linkfleet {
namespace {

using Bytes = Ort::Custom::Tensor<uint8_t>;
using Floats = Ort::Custom::Tensor<float>;
using Sums = Ort::Custom::Tensor<int32_t>;
using Weights = Ort::Custom::Tensor<int8_t>;

Product ProductOf(const Sums &sums, const Floats &ranges, const Floats &columns) {
  const size_t rows = sums.Shape()[0], width = sums.Shape()[1];
  const float *column = columns.Data();
  return {rows, width, sums.Data(), reinterpret_cast<const Range *>(ranges.Data()),
          column, column + width, column + 2 * width};
}

Range *AllocateRanges(Floats &ranges, int64_t rows) { return reinterpret_cast<Range *>(ranges.Allocate({rows, 2})); }

void QuantiseOp(const Floats &x, Bytes &bytes, Floats &ranges) {
  const auto &shape = x.Shape();
  Quantise(x.Data(), shape[0], shape[1], bytes.Allocate(shape), AllocateRanges(ranges, shape[0]));
}

void MultiplyOp(const Bytes &bytes, const Weights &weights, Sums &sums) {
  const int64_t rows = bytes.Shape()[0], inputs = weights.Shape()[0], outputs = weights.Shape()[1];
  const auto multiply = HasTiles() ? MultiplyTiles : MultiplyVectors;
  multiply(bytes.Data(), weights.Data(), rows, inputs, outputs, sums.Allocate({rows, outputs}));
}

void ActivateOp(const Sums &sums, const Floats &sum_ranges, const Floats &columns, Bytes &bytes, Floats &ranges) {
  Activate(ProductOf(sums, sum_ranges, columns), bytes.Allocate(sums.Shape()), AllocateRanges(ranges, sums.Shape()[0]));
}

struct AttendOp {
  AttendOp(const OrtApi *, const OrtKernelInfo *info) : heads(Ort::ConstKernelInfo(info).GetAttribute<int64_t>("heads")) {}

  void Compute(const Sums &sums, const Floats &ranges, const Floats &columns, const Floats &words, Floats &out) {
    const int64_t length = words.Shape()[1], width = words.Shape()[2];
    Attend(ProductOf(sums, ranges, columns), length, heads, out.Allocate({sums.Shape()[0], width}));
  }

  int64_t heads;
};

struct NormaliseOp {
  NormaliseOp(const OrtApi *, const OrtKernelInfo *info)
      : epsilon(Ort::ConstKernelInfo(info).GetAttribute<float>("epsilon")) {}

  void Compute(const Sums &sums, const Floats &ranges, const Floats &columns, const Floats &skip, const Floats &gain,
               const Floats &shift, Floats &out) {
    Normalise(ProductOf(sums, ranges, columns), skip.Data(), gain.Data(), shift.Data(), epsilon,
              out.Allocate(sums.Shape()));
  }

  float epsilon;
};

// The domain and its operators must outlive every session, so they are never freed.
OrtCustomOpDomain *NewDomain() {
  void *library = dlopen(LF_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) throw std::runtime_error(LF_LIBRARY " is not loaded");
  const auto api_base = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(library, "OrtGetApiBase"));
  Ort::InitApi(api_base()->GetApi(ORT_API_VERSION));

  using Ort::Custom::CreateLiteCustomOp;
  constexpr auto kCpu = "CPUExecutionProvider";
  Ort::CustomOpDomain domain(LF_DOMAIN);
  domain.Add(CreateLiteCustomOp("Quantise", kCpu, QuantiseOp));
  domain.Add(CreateLiteCustomOp("Multiply", kCpu, MultiplyOp));
  domain.Add(CreateLiteCustomOp("Activate", kCpu, ActivateOp));
  domain.Add(CreateLiteCustomOp<AttendOp>("Attend", kCpu));
  domain.Add(CreateLiteCustomOp<NormaliseOp>("Normalise", kCpu));
  return domain.release();
}

}  // namespace
}  // namespace linkfleet

char *lf_kernels_register(void *options) try {
  static OrtCustomOpDomain *const domain = linkfleet::NewDomain();
  Ort::UnownedSessionOptions(static_cast<OrtSessionOptions *>(options)).Add(domain);
  return nullptr;
} catch (const std::exception &e) {
  return strdup(e.what());
}

bool lf_can_multiply(void) { return linkfleet::HasTiles() || linkfleet::HasVectors(); }
