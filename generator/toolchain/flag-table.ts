// The one table of the options of gcc, clang and nvcc. Reading and compiling both go by it.

/** What an option means to ffi-gen. A role that starts with `-` is the option's name in clang. */
export type Role =
  | `-${string}`
  | "standard"
  | "language"
  /** Its value is flags for the host compiler, or for the preprocessor. */
  | "host"
  | "preprocessor"
  | "linker"
  /** Only nvcc knows these three. The first two change its predefined macros. */
  | "gpu"
  | "nvcc-macros"
  | "nvcc"
  /** Listed only so that its value is not taken for an option. */
  | "other";

export interface Flag {
  /** Absent for a word that is not in the table. */
  role?: Role;
  /** Absent for a switch, and for an option at the end of the line that lacks its value. */
  value?: string;
  /** As it was written. */
  words: [string, ...string[]];
}

/** nvcc's options have a short name with one dash and a long name with two. */
const OPTIONS: [Role, string][] = [
  // `-include-pch` must come before `-include`.
  ["other", "-include-pch -MF -MT -MQ -o -Xassembler -mllvm"],
  ["other", "-Xarch_device -Xcuda-ptxas -Xcuda-fatbinary"],
  ["gpu", "-arch --gpu-architecture -code --gpu-code -gencode --generate-code"],
  ["nvcc-macros", "-default-stream --default-stream -rdc --relocatable-device-code"],
  ["nvcc-macros", "-ccbin --compiler-bindir --optimize"],
  ["nvcc", "-Xptxas --ptxas-options -Xfatbin -Xcudafe -Xnvlink -maxrregcount --maxrregcount"],
  ["nvcc", "--threads -ftz --ftz -fmad --fmad -prec-div --prec-div -prec-sqrt --prec-sqrt"],
  ["nvcc", "-diag-suppress --diag-suppress -diag-error --diag-error -diag-warn --diag-warn"],
  ["nvcc", "-cudart --cudart"],
  ["host", "-Xcompiler --compiler-options"],
  ["preprocessor", "-Wp,"],
  ["linker", "-Xlinker --linker-options -Wl, -l -L"],
  ["-I", "--include-path --include-directory -I"],
  ["-isystem", "--system-include -isystem"],
  ["-iquote", "-iquote"],
  ["-idirafter", "-idirafter"],
  ["-include", "--pre-include --include -include"],
  ["-imacros", "--imacros -imacros"],
  ["-D", "--define-macro -D"],
  ["-U", "--undefine-macro -U"],
  ["--sysroot", "--sysroot"],
  ["-isysroot", "-isysroot"],
  ["-target", "--target -target"],
  ["-resource-dir", "-resource-dir"],
  ["standard", "--std -std"],
  ["language", "--x -x"],
];
const SPELLINGS = OPTIONS.flatMap(([role, spellings]) =>
  spellings.split(" ").map((spelling) => ({ role, spelling })),
);
/** Those whose value may follow with nothing between. */
const JOINABLE = /^-([IDUxlL]|W[pl],|isystem|iquote|idirafter|include|imacros|isysroot)$/;

const SWITCHES: [Role, RegExp][] = [
  ["nvcc-macros", /^--?(expt-.*|extended-lambda|G|device-debug|dc|device-c|ewp)$/],
  ["nvcc", /^--?(use_fast_math|lineinfo|generate-line-info|allow-unsupported-compiler)$/],
  ["nvcc", /^--?forward-unknown-(to-host-(compiler|linker)|opts)$/],
];

/** Groups the words of a command line into flags. */
export function parseFlags(words: string[]): Flag[] {
  const flags: Flag[] = [];
  const pending = words.toReversed();
  for (let word = pending.pop(); word !== undefined; word = pending.pop()) {
    const { role, value, separate } = lookUp(word);
    const next = separate ? pending.pop() : undefined;
    flags.push({ role, value: next ?? value, words: next === undefined ? [word] : [word, next] });
  }
  return flags;
}

function lookUp(word: string): { role?: Role; value?: string; separate?: true } {
  if (!word.startsWith("-")) return {};
  for (const [role, pattern] of SWITCHES) if (pattern.test(word)) return { role };
  for (const { role, spelling } of SPELLINGS) {
    if (!word.startsWith(spelling)) continue;
    const rest = word.slice(spelling.length);
    if (rest === "") return { role, separate: true };
    if (rest.startsWith("=")) return { role, value: rest.slice(1) };
    if (JOINABLE.test(spelling)) return { role, value: rest };
  }
  return {};
}

export function valuesOf(words: string[], ...roles: Role[]): string[] {
  return parseFlags(words).flatMap(
    ({ role, value }) => (role && roles.includes(role) && value) || [],
  );
}

export function choosesGpus(words: string[]): boolean {
  return parseFlags(words).some(({ role }) => role === "gpu");
}

/** Drops what only nvcc knows, and unwraps what nvcc would forward. */
export function forHostCompiler(words: string[]): string[] {
  return parseFlags(words).flatMap(({ role, value = "", words }) => {
    if (role === "host") return splitAtCommas(value);
    return role === "gpu" || role === "nvcc-macros" || role === "nvcc" ? [] : words;
  });
}

export function separateLinkFlags(words: string[]): { compiling: string[]; linking: string[] } {
  const flags = parseFlags(words);
  return {
    compiling: flags.flatMap(({ role, words }) => (role === "linker" ? [] : words)),
    linking: flags.flatMap(({ role, words }) => (role === "linker" ? words : [])),
  };
}

/** A comma stays when escaped, or inside quotes or parentheses, as in `-DPAIR(a,b)=a`. */
export function splitAtCommas(value: string): string[] {
  const items = value.match(/(?:\\,|"[^"]*"|\([^()]*\)|[^,])+/g) ?? [];
  return items.map((item) => item.replaceAll("\\,", ","));
}
