# The compiler, the native libraries and the test API server. `make` installs
# them under .toolchain/env; nothing is installed system-wide.
name: linkfleet
channels:
  - conda-forge
dependencies:
  - go-nocgo=1.26.3=h8787d45_0
  - gxx_linux-64=14.4.0=h0047a55_2
  - patchelf=0.17.2=h58526e2_0

  # 1.7.4 is the last version that conda-forge builds with AVX2 for CPUs.
  - libfaiss=1.7.4=hf47d654_0_cpu
  - libfaiss-avx2=1.7.4=h1234567_0_cpu
  - libblas=3.11.0=11_h4a7cf45_openblas
  - libcblas=3.11.0=11_h0358290_openblas
  # Its C API version must be at least that of onnxruntime_go in go.mod.
  - onnxruntime-cpp=1.24.2=hc421db2_0_cpu
  - libsentencepiece=0.2.1=h94a80a9_4
  - icu=78.3=h33c6efd_0

  - kubernetes-server=1.34.3=h6950dcc_0
  - kubernetes-client=1.34.3=h6950dcc_0
  - kubernetes-helm=4.2.0=h519d9b9_0
  - etcd=3.4.16=ha8f183a_0
