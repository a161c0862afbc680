# Everything that tools/dev needs, for x86-64 Linux other than Debian 12 with GCC 16 and CMake 4.4:
#
#   conda env create -f environment.yml && conda activate vecc && tools/dev test
name: vecc
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64 16.*
  - gxx_linux-64 16.*
  - binutils
  - cmake >=4.4
  - ninja
  - make
  - git
  - re2c
  - lld 22.1.*
  - llvmdev 22.1.*
  - zlib
  - zstd-static
  - cli11
  - libboost-devel
  - nlohmann_json
  - utfcpp
  - xxhash
  - gtest
  - gmock
  # cuda.h, libdevice and ptxas
  - cuda-cudart-dev 13.*
  - cuda-nvvm-tools 13.*
  - cuda-nvcc-tools 13.*
  # The example that uses cudart
  - cuda-cudart-static 13.*
  - cuda-crt 13.*
  # lint, bundle and bench
  - clangxx 22.1.*
  - clang-tools 22.1.*
  - python >=3.11
  - xz
