#pragma once

#include <map>
#include <memory>
#include <vector>

#include "runtime/cuda/queue.hpp"

namespace vecc::detail {

/// Finds the queue of each stream in one context. Its methods need the context current and locked.
class Queues {
 public:
  Queues(Backend& backend, Context& context);

  /// While the stream is being captured, this is a queue that belongs to the graph.
  std::shared_ptr<GpuQueue> find(const Stream& stream);
  std::shared_ptr<GpuQueue> create();
  [[nodiscard]] const std::shared_ptr<GpuQueue>& legacy() const { return legacy_; }

  /// These throw a fault that has not been reported. Those of graphs, and of streams that are gone,
  /// belong to no stream, so any wait reports them.
  void report_streamless_faults() const;
  void report_all_faults() const;

  /// What `allocate` could still give.
  [[nodiscard]] std::size_t free_bytes() const;
  /// Returns to the driver all that vecc merely caches. It lets go of the lock to wait for that.
  void drop_caches();

 private:
  /// The queues of all streams that still exist. Graphs have none.
  [[nodiscard]] std::vector<std::shared_ptr<GpuQueue>> of_streams() const;
  std::shared_ptr<GpuQueue> of_capture(CUstream handle, cuuint64_t capture, CUgraph graph);

  Backend& backend_;
  Context& context_;
  std::shared_ptr<GpuQueue> legacy_;
  std::map<CUstream, std::weak_ptr<GpuQueue>> owned_;
  std::map<unsigned long long, std::shared_ptr<GpuQueue>> borrowed_;
  std::map<std::pair<cuuint64_t, CUstream>, std::weak_ptr<GpuQueue>> captured_;
};

}  // namespace vecc::detail
