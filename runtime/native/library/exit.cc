#include "exit.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace ffi_gen {
namespace {

std::atomic<int> unfinished_work{0};
std::atomic<bool> exit_planned{false};
std::atomic<bool> exiting{false};
std::atomic<int> exit_status{0};

[[noreturn]] void LeaveAtOnce() {
  // Not fflush(nullptr): it waits for a thread that is reading stdin.
  std::fflush(stdout);
  _exit(exit_status);
}

void OnExit(int status, void*) {
  exit_status = status;
  exiting = true;
  if (unfinished_work > 0) LeaveAtOnce();
}

}  // namespace

UnfinishedWork::UnfinishedWork() {
  ++unfinished_work;
  if (exiting) LeaveAtOnce();
}

UnfinishedWork::~UnfinishedWork() { --unfinished_work; }

void GuardExit(bool is_main_thread) {
  if (is_main_thread) exit_planned = true;
  if (is_main_thread || unfinished_work > 0) on_exit(OnExit, nullptr);
}

bool IsExitPlanned() { return exit_planned; }

bool IsExiting() { return exiting; }

}  // namespace ffi_gen
