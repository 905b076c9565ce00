# The native libraries of the CUDA variant, which `make` installs under
# .toolchain/cuda. The compiler is that of environment.yml.
name: linkfleet-cuda
channels:
  - conda-forge
dependencies:
  - cuda-version=12.9=h4f385c5_3
  - cuda-cudart-dev=12.9.79=h5888daf_0
  - cuda-crt-dev_linux-64=12.9.86=ha770c72_2
  - libcublas-dev=12.9.2.10=h676940d_0
  - libfaiss=1.10.0=cuda129_openblas_hd5b4706_200
  - libblas=3.11.0=11_h4a7cf45_openblas
  - onnxruntime-cpp=1.26.0=he83aaa8_200_cuda129
  # ONNX Runtime's CUDA provider needs these two, and its package does not say so.
  - cudnn=9.10.2.21=hbcb9cd8_0
  - libcufft=11.4.1.4=hecca717_1
  - libsentencepiece=0.2.1=h94a80a9_4
  - icu=78.3=h33c6efd_0
