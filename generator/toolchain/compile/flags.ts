// One list of flags serves the host compiler, nvcc and the linker. These give each its share.
import { join } from "node:path";

const ARCHITECTURE = /^--?(arch|gpu-architecture|code|gpu-code|gencode|generate-code)(=|$)/;
const NVCC_OPTION =
  /^--?(Xptxas|ptxas-options|Xfatbin|Xcudafe|maxrregcount|threads|default-stream|diag-\w+|ftz|fmad|prec-(div|sqrt))(=|$)/;
const NVCC_SWITCH = /^--?(expt-.*|extended-lambda|use_fast_math|lineinfo|generate-line-info|G)$/;
const FOR_HOST = /^(-Xcompiler|--compiler-options)(=|$)/;

export function choosesGpus(flags: string[]): boolean {
  return flags.some((flag) => ARCHITECTURE.test(flag));
}

/** Drops what is only nvcc's, and unwraps what nvcc would forward. */
export function forHostCompiler(flags: string[]): string[] {
  const kept: string[] = [];
  const pending = [...flags];
  for (let flag = pending.shift(); flag !== undefined; flag = pending.shift()) {
    const forwarded = FOR_HOST.test(flag);
    if (forwarded || ARCHITECTURE.test(flag) || NVCC_OPTION.test(flag)) {
      const value = flag.includes("=") ? flag.slice(flag.indexOf("=") + 1) : pending.shift();
      if (forwarded && value) kept.push(...value.split(","));
    } else if (!NVCC_SWITCH.test(flag)) {
      kept.push(flag);
    }
  }
  return kept;
}

export function separateLinkFlags(flags: string[]): { compiling: string[]; linking: string[] } {
  const links = (flag: string, index: number): boolean =>
    /^(-[lL]|-Xlinker)$/.test(flags[index - 1] ?? "") ||
    (/^(-[lL]|-Wl,|-Xlinker$)/.test(flag) && !NVCC_SWITCH.test(flag));
  return {
    compiling: flags.filter((flag, index) => !links(flag, index)),
    linking: flags.filter(links),
  };
}

/** The objects and archives that link flags may name. Not all of them exist. */
export function linkedFiles(flags: string[]): string[] {
  const valuesOf = (option: string): string[] =>
    flags.flatMap((flag, index) =>
      flag.startsWith(option) ? flag.slice(option.length) || (flags[index + 1] ?? []) : [],
    );
  const archives = valuesOf("-l").map((name) => (name[0] === ":" ? name.slice(1) : `lib${name}.a`));
  return [
    ...flags.filter((flag) => /^[^-].*\.[ao]$/s.test(flag)),
    ...valuesOf("-L").flatMap((folder) => archives.map((archive) => join(folder, archive))),
  ];
}
