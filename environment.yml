# The compiler, the native libraries and the test API server. `make` installs
# them under .toolchain/; nothing is installed system-wide.
name: linkfleet
channels:
  - conda-forge
dependencies:
  - go-nocgo=1.26.3
  - gxx_linux-64=14
  - libfaiss-avx2=1.7.4=h1234567_0_cpu
  - libblas=*=*openblas
  - libfaiss=1.7.4=hf47d654_0_cpu
  - libcblas
  - onnxruntime-cpp=1.24.2=hc421db2_0_cpu
  - libsentencepiece=0.2.1
  - icu=78.3=h33c6efd_0
  - patchelf=0.17.2
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  - kubernetes-helm=4.2.0
  - etcd=3.4.16
  - golangci-lint=2.12.2
  - buf=1.66.0
