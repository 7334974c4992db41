#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ffi_gen {

// Steps are in bytes.
struct Axis {
  int64_t extent;
  int64_t target_step;
  int64_t source_step;
};

// A copy as runs of adjacent bytes, repeated along axes.
struct CopyPlan {
  char* target;
  const char* source;
  int64_t run;
  std::vector<Axis> axes;

  int64_t RunCount() const {
    int64_t count = 1;
    for (const Axis& axis : axes) count *= axis.extent;
    return count;
  }

  // Whether the spans that the two sides cover share a byte.
  bool Overlaps() const {
    // The least and the greatest that a target's address minus a source's can be.
    int64_t least = reinterpret_cast<intptr_t>(target) - reinterpret_cast<intptr_t>(source);
    int64_t most = least + run - 1;
    least -= run - 1;
    for (const Axis& axis : axes) {
      for (int64_t step : {axis.target_step, -axis.source_step}) {
        (step < 0 ? least : most) += step * (axis.extent - 1);
      }
    }
    return least <= 0 && most >= 0;
  }

  template <typename Visit>
  void ForEachRun(Visit visit) const {
    std::vector<int64_t> index(axes.size());
    int64_t target_offset = 0, source_offset = 0;
    for (;;) {
      visit(target + target_offset, source + source_offset);
      size_t axis = axes.size();
      while (axis > 0 && index[axis - 1] + 1 == axes[axis - 1].extent) {
        --axis;
        target_offset -= index[axis] * axes[axis].target_step;
        source_offset -= index[axis] * axes[axis].source_step;
        index[axis] = 0;
      }
      if (axis-- == 0) return;
      ++index[axis];
      target_offset += axes[axis].target_step;
      source_offset += axes[axis].source_step;
    }
  }
};

}  // namespace ffi_gen
