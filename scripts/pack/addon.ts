// Builds the addons that are published. They need no more of a machine than Node 20 does.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT, SetupError } from "../setup/shell.mjs";
import { condaEnvironment } from "../setup/system.mjs";
import { MACHINES, type Architecture } from "./tvm-ffi.mjs";

/** Compilers for both architectures, with the headers and libraries of glibc 2.28. */
function compilers(): string {
  return condaEnvironment("release/compilers", [
    ...["gxx_impl_linux-64=14.3", "sysroot_linux-64=2.28"],
    ...["gxx_impl_linux-aarch64=14.3", "sysroot_linux-aarch64=2.28"],
    "patchelf",
  ]);
}

export function crossCompiler(architecture: Architecture): string {
  return join(compilers(), "bin", `${MACHINES[architecture]}-conda-linux-gnu-g++`);
}

/** The folder of glibc 2.28's libraries. */
export function oldestGlibc(architecture: Architecture): string {
  return join(compilers(), `${MACHINES[architecture]}-conda-linux-gnu`, "sysroot", "lib64");
}

/** The folder of GCC 8's libstdc++ and libgcc, the oldest that Node 20 supports. */
export function oldestLibstdcxx(architecture: Architecture): string {
  const packages = [
    "--no-deps",
    "libgcc-ng=8.5",
    "libstdcxx-ng=8.5",
    "libstdcxx-devel_linux-aarch64=8.5",
  ];
  const prefix = condaEnvironment("release/libstdcxx", packages);
  return join(prefix, architecture === "x64" ? "lib" : "aarch64-conda-linux-gnu/lib");
}

/** Returns the addon's file. */
export function buildReleaseAddon(architecture: Architecture): string {
  // `oldestLibstdcxx` takes the library for x64 from the host's own packages.
  if (process.arch !== "x64") throw new SetupError("The published addons are built on x64 only.");
  const addon = join(ROOT, "build", "release", architecture, "ffi_gen.node");
  const flags = [
    // Exceptions cross between the addon and libraries, so all must share one C++ runtime.
    ...["-nostdlib++", "-Wl,--no-as-needed", join(oldestLibstdcxx(architecture), "libstdc++.so")],
    ...["-lm", "-DFFI_GEN_OLD_LIBSTDCXX"],
    ...["-Wl,--strip-debug", `-ffile-prefix-map=${ROOT}=`],
  ];
  const script = join(ROOT, "scripts", "build-runtime.mjs");
  execFileSync(process.execPath, [script, "--addon", addon, ...flags], {
    stdio: "inherit",
    env: { ...process.env, CXX: crossCompiler(architecture) },
  });
  // conda's compilers add a run path into their own environment.
  execFileSync(join(compilers(), "bin", "patchelf"), ["--remove-rpath", addon]);
  requireOldSymbols(addon, architecture);
  return addon;
}

/** The linker gives no version to a symbol that the old libraries lack. Node's have none either. */
function requireOldSymbols(addon: string, architecture: Architecture): void {
  const nm = crossCompiler(architecture).replace(/g\+\+$/, "nm");
  const symbols = execFileSync(nm, ["--dynamic", "--demangle", addon], { encoding: "utf8" });
  const missing = symbols.match(/(?<= U )(?!napi_|node_api_)[^@\n]+$/gm);
  if (missing) {
    throw new Error(
      `glibc 2.28 and GCC 8's libstdc++ lack ${missing.join(", ")}. Avoid these, or add them to ` +
        "runtime/native/os/old_libstdcxx.cc.",
    );
  }
}
