// Arrays that borrow their elements, for the length of one blocking call.
//
// Counting a reference to each element, and checking its type, is most of what making an Array
// costs. The call's frame keeps the elements alive anyway, and most callees keep nothing. So these
// arrays take their references only if the callee has kept them, or an element is about to go.
#pragma once

#include <vector>

#include "../tvm_ffi.h"

namespace ffi_gen {

class BorrowingArrays {
 public:
  // Whether an Array can hold the cell as it is. A raw pointer's target would have to be copied.
  static bool CanHold(const Any& cell) {
    return cell.tag < kTensorPointer || cell.tag > kMovedObject;
  }

  size_t count() const { return arrays_.size(); }

  // Valid until `Return`. The caller writes the elements, which must live as long.
  Object* Add(int32_t size);

  // Gives every array references to its elements.
  void HoldElements();

  // Ends the use of those that were added since there were `mark`.
  void Return(size_t mark);

 private:
  struct ArrayObject;

  std::vector<ArrayObject*> arrays_;
};

}  // namespace ffi_gen
