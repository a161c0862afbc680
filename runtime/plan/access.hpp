#pragma once

// What a job's layout allows a variant to assume.

#include <cstdint>

#include "runtime/interface/tuning.hpp"
#include "runtime/plan/job.hpp"

namespace vecc::detail {

/// The lanes that a map leaves out of its first group so that the output's others are aligned.
std::int64_t skew_of(const Job& job, const Variant& variant, const Tuning& tuning);

/// The cheapest access that is right for the operand, given the variant's schedule and lanes.
Access best_access(const Job& job, const Variant& variant, int index, const Tuning& tuning);

bool is_packed(const Job::Operand& operand);
/// Whether all items have the same aligned rows of the operand.
bool is_common(const Job& job, int index);
/// Whether the operand's rows follow each other without gaps, so that a tile of them is one copy.
bool can_stage(const Job& job, int index);

/// Whether the variant computes the job correctly.
bool serves(const Variant& variant, const Job& job, const Tuning& tuning);

}  // namespace vecc::detail
