# What the package tests share. CTest sets VECC_SOURCE, VECC_BUILD and CXX.
set -euo pipefail

scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export VECC_CACHE_DIR=$scratch/cache LC_ALL=C
unset LD_LIBRARY_PATH
here=$VECC_SOURCE/tests/package
prefix="$scratch/vecc prefix"
log=$scratch/log

fail() {
  cat "$log"
  echo "FAILED: $*"
  exit 1
}

skip() {
  echo "Skipped: $*"
  exit 77
}

# These run a command with its output in the log, which the next two search.
succeeds() { "$@" >"$log" 2>&1 || fail "$*"; }
fails() { ! "$@" >"$log" 2>&1 || fail "this should not have worked: $*"; }
says() { grep -qF -- "$1" "$log" || fail "the output lacks: $1"; }
never_says() { ! grep -qF -- "$1" "$log" || fail "the output holds: $1"; }

# Makes "repository" of the files as they are now, committed or not.
commit_sources() {
  mkdir repository
  cp -r "$VECC_SOURCE"/{CMakeLists.txt,README.md,pyproject.toml} \
    "$VECC_SOURCE"/{codegen,docs,examples,frontend,runtime,tests,tools} repository
  succeeds git -C repository init --initial-branch=main
  succeeds git -C repository add .
  succeeds git -C repository -c user.name=test -c user.email=test@example.invalid \
    -c commit.gpgsign=false commit -m vecc
}

install_to() { succeeds cmake --install "$VECC_BUILD" --prefix "$1"; }

# configure SOURCE BUILD [OPTION...]
configure() {
  cmake -C "$VECC_BUILD/tests/package/settings.cmake" -S "$1" -B "$2" "${@:3}"
}

# Copies the project of whole programs out of the checkout, and configures it in "$scratch/build".
configure_programs() {
  cp -r "$here/project" "a project"
  cp -r "$here/programs" "a project/programs"
  succeeds configure "a project" build "$@"
}

run_sketch() {
  succeeds cmake --build build --target sketch
  succeeds env -C build/programs ./sketch
}

# small_project DIRECTORY LINE...: starts a project that finds the package.
small_project() {
  mkdir -p "$1"
  printf '%s\n' 'cmake_minimum_required(VERSION 4.4)' 'project(app CXX)' \
    'find_package(vecc REQUIRED)' "${@:2}" >"$1/CMakeLists.txt"
}
