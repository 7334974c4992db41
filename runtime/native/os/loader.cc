#include "loader.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <optional>

#include "crash_report.h"
#include "initialisers.h"
#include "loaded_object.h"
#include "symbols.h"
#include "truncation.h"

namespace ffi_gen::os {
namespace {

using Objects = std::vector<LoadedObject>;

// What is kept about each object that a request brought into the process.
struct Record {
  LoadedObject object;
  struct stat file;
  // Overwriting the file resets even the pages that the loader wrote to, and this entry with them.
  ElfW(Addr) string_table;
  // All that it was linked against.
  Objects scope;
  // Why its initialisers did not finish.
  std::optional<std::string> failure;

  bool IsFile(const struct stat& other) const {
    return file.st_dev == other.st_dev && file.st_ino == other.st_ino;
  }

  // The path has another file now. A package manager's upgrade of the system is no rebuild.
  bool IsReplaced() const {
    const std::string& path = object.path();
    struct stat now;
    if (path.rfind("/lib", 0) == 0 || path.rfind("/usr/lib", 0) == 0) return false;
    return stat(path.c_str(), &now) == 0 && !IsFile(now);
  }

  bool IsOverwritten() const {
    struct stat now;
    if (stat(object.path().c_str(), &now) != 0 || !IsFile(now)) return false;
    // The size comes first: reading past the end of a shorter file would fault.
    if (now.st_size < file.st_size) return true;
    const ElfW(Dyn)* entry = object.Entry(DT_STRTAB);
    return !entry || entry->d_un.d_ptr != string_table;
  }
};

// A list, since an initialiser can load a further library while its own record is in use.
std::list<Record>& Records() {
  static auto* records = new std::list<Record>;
  return *records;
}

Record* RecordOf(const LoadedObject& object) {
  for (Record& record : Records()) {
    if (record.object == object) return &record;
  }
  return nullptr;
}

bool IsPreloaded(const LoadedObject& object) {
  const char* list = std::getenv("LD_PRELOAD");
  const std::string name = object.path().substr(object.path().rfind('/') + 1);
  return list && !name.empty() && std::strstr(list, name.c_str());
}

class Load {
 public:
  explicit Load(const LoadRequest& request) : request_(request), name_(request.path) {}

  void* Run() {
    struct stat file;
    if (stat(name_.c_str(), &file) != 0) {
      throw LoadError(errno == ENOENT ? "there is no such file." : std::strerror(errno));
    }
    if (S_ISFIFO(file.st_mode)) throw LoadError("it is a named pipe.");
    RejectOverwritten();
    const bool is_new = !ChooseName(file);
    if (is_new) RejectTruncated();
    const InitialiserHook hook = [this](uintptr_t address) { Initialise(address); };
    HookScope hooked(is_new ? &hook : nullptr);
    void* library = OpenLibrary(name_, request_.global);
    if (!library) throw LoadError(LastLoadError());
    // A library that was linked without the C start-up files calls no hook.
    if (is_new && !library_) Link();
    if (const Record* record = RecordOf(LoadedObject::Of(library))) {
      if (auto problem = ProblemOf(record->object, record->scope)) throw LoadError(*problem);
    }
    return library;
  }

 private:
  // The loader itself reads every loaded object's tables, so nothing can be opened after this.
  static void RejectOverwritten() {
    for (const Record& record : Records()) {
      if (!record.IsOverwritten()) continue;
      throw LoadError(record.object.path() +
                      " was overwritten in place while this process had it loaded, which destroys "
                      "the loaded code. Restart the process. To replace a library in use, delete "
                      "the file first, or rename the new one over it.");
    }
  }

  void RejectTruncated() const {
    const std::string path = FindTruncatedFile(name_);
    if (path == name_) throw LoadError("the file is truncated.");
    if (!path.empty()) throw LoadError("it needs " + path + ", which is truncated.");
  }

  // The loader knows a library by the text of its path, so each new file at a path gets one more
  // slash. Gives whether the file is loaded already.
  bool ChooseName(const struct stat& file) {
    while (void* loaded = FindLoadedLibrary(name_)) {
      const Record* record = RecordOf(LoadedObject::Of(loaded));
      if (!record || record->IsFile(file)) return true;
      earlier_builds_.push_back(record->object);
      name_.insert(name_.rfind('/'), "/");
    }
    return false;
  }

  void Initialise(uintptr_t address) noexcept {
    if (!library_) Link();
    const LoadedObject* object = ObjectAt(added_, address);
    if (!object) return;
    Record& record = *RecordOf(*object);
    const std::function<void()> run = TakeInitialisers(*object);
    record.failure = ProblemOf(*object, object->WithDependencies(LoadedObject::All()));
    try {
      CrashContext context("the initialisers of ", object->path().c_str());
      const bool is_rebuilt = *object == added_.front() && !earlier_builds_.empty();
      if (!record.failure) request_.initialise(library_, is_rebuilt, run);
    } catch (const std::exception& exception) {
      record.failure = exception.what();
    }
    if (record.failure) DropFinalisers(*object);
  }

  // Why an object that uses `scope` cannot be used.
  static std::optional<std::string> ProblemOf(const LoadedObject& user, const Objects& scope) {
    // Dependencies first: theirs is the cause.
    for (auto object = scope.rbegin(); object != scope.rend(); ++object) {
      const Record* record = RecordOf(*object);
      if (!record) continue;
      if (*object == user) {
        if (record->failure) return record->failure;
      } else if (record->failure) {
        return "it needs " + object->path() + ": " + *record->failure;
      } else if (record->IsReplaced()) {
        return "it needs " + object->path() +
               ", which has been rebuilt since this process loaded it. Restart the process.";
      }
    }
    return std::nullopt;
  }

  // Runs once the loader has relocated all the new objects, and before any is initialised.
  void Link() {
    library_ = FindLoadedLibrary(name_);
    const Objects all = LoadedObject::All();
    const LoadedObject root = LoadedObject::Of(library_);
    added_.assign(std::find(all.begin(), all.end(), root), all.end());
    Objects scope = root.WithDependencies(all);
    for (void* companion : request_.companions) {
      const Objects more = LoadedObject::Of(companion).WithDependencies(all);
      scope.insert(scope.end(), more.begin(), more.end());
    }
    for (const LoadedObject& object : added_) {
      Record& record =
          Records().emplace_back(Record{object,
                                        {},
                                        object.Entry(DT_STRTAB)->d_un.d_ptr,
                                        object == root ? scope : object.WithDependencies(all),
                                        std::nullopt});
      stat(object.path().c_str(), &record.file);
      ReportCrashesIn(object);
      object.ForEachReference([&](const LoadedObject::Reference& reference) {
        const uintptr_t target = TargetOf(object, reference, scope, all);
        if (target) object.Write(reference.slot, target + reference.addend);
      });
    }
  }

  // What a reference should point to, if that is not what the loader chose. The loader prefers the
  // host program, and Node exports its own zlib, OpenSSL, libuv and more. RTLD_DEEPBIND would
  // reverse that for every symbol, which breaks std::cout, environ and a preloaded malloc.
  uintptr_t TargetOf(const LoadedObject& object, const LoadedObject::Reference& reference,
                     const Objects& scope, const Objects& all) const {
    const uintptr_t chosen = *reference.slot - reference.addend;
    if (object.Contains(chosen)) return 0;
    auto substitute = request_.substitutes.find(reference.name);
    if (substitute != request_.substitutes.end()) {
      return reinterpret_cast<uintptr_t>(substitute->second);
    }
    if (ObjectAt(scope, chosen)) return 0;
    // A static of an inline function. All libraries share it, but not two builds of one.
    if (ELF64_ST_BIND(reference.symbol.st_info) == STB_GNU_UNIQUE) {
      return ObjectAt(earlier_builds_, chosen) ? object.base() + reference.symbol.st_value : 0;
    }
    const LoadedObject* provider = ObjectAt(all, chosen);
    if (!provider || IsPreloaded(*provider) || FindSymbol(request_.runtime, reference.name)) {
      return 0;
    }
    // Companions first, as the loader has it: they already use their own inline functions' statics.
    for (void* companion : request_.companions) {
      if (void* symbol = FindSymbol(companion, reference.name))
        return reinterpret_cast<uintptr_t>(symbol);
    }
    return reinterpret_cast<uintptr_t>(FindSymbol(library_, reference.name));
  }

  const LoadRequest& request_;
  std::string name_;
  Objects earlier_builds_;
  // Set by Link. The library itself is the first of `added_`.
  void* library_ = nullptr;
  Objects added_;
};

}  // namespace

void* LoadLibrary(const LoadRequest& request) { return Load(request).Run(); }

bool IsAnyLibraryOverwritten() {
  return std::any_of(Records().begin(), Records().end(), std::mem_fn(&Record::IsOverwritten));
}

std::string LoadedName(void* library) { return LoadedObject::Of(library).path(); }

void* FindOwnSymbol(void* library, const char* name) {
  void* symbol = FindSymbol(library, name);
  return LoadedObject::Of(library).Contains(reinterpret_cast<uintptr_t>(symbol)) ? symbol : nullptr;
}

}  // namespace ffi_gen::os
