// Saying where native code crashed, before the process ends as it would have.
#pragma once

namespace ffi_gen::os {

class LoadedObject;

// `running_function` runs in a signal handler. It names the function that its thread has called, or
// gives null.
void InstallCrashReport(const char* (*running_function)());

// Gives this thread a stack on which even a stack overflow can be reported.
void PrepareThreadForCrashReport();

// Also reports crashes on threads that this object started by itself.
void ReportCrashesIn(const LoadedObject& object);

// Names, for its lifetime, what this thread is running.
class CrashContext {
 public:
  CrashContext(const char* prefix, const char* name);
  CrashContext(const CrashContext&) = delete;
  ~CrashContext();

  const char* const prefix;
  const char* const name;

 private:
  const CrashContext* previous_;
};

}  // namespace ffi_gen::os
