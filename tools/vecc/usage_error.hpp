#pragma once

#include <vecc/error.hpp>

namespace vecc::cli {

/// The command line itself is wrong, whatever the files hold.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace vecc::cli
