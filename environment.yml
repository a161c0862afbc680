# Everything that tools/dev needs, for x86-64 Linux other than Debian 12 with GCC 16 and CMake 4.4:
#
#   conda env create -f environment.yml && conda activate vecc && tools/dev test
#
# conda-forge's CUDA packages refuse GCC 16, so tools/dev takes NVIDIA's wheels if there is no toolkit.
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
  # lint, bundle and bench
  - clangxx 22.1.*
  - clang-tools 22.1.*
  - python >=3.11
  - xz
