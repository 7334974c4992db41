// The published addon links GCC 8's libstdc++, the oldest that Node 20 supports. These are the
// functions that newer compilers and headers call and that it lacks. Linking them from the static
// library would bring a second terminate handler, which other libraries would not see.
#ifdef FFI_GEN_OLD_LIBSTDCXX

#include <cxxabi.h>

#include <exception>
#include <new>

#define FFI_GEN_HIDDEN(symbol) __asm__(".hidden " symbol)

extern "C" [[noreturn]] void __cxa_call_terminate(void* exception) noexcept {
  if (exception) abi::__cxa_begin_catch(exception);
  std::terminate();
}
FFI_GEN_HIDDEN("__cxa_call_terminate");

void std::__throw_bad_array_new_length() { throw std::bad_array_new_length(); }
FFI_GEN_HIDDEN("_ZSt28__throw_bad_array_new_lengthv");

#endif
