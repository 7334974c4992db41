import { readFileSync } from "node:fs";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { UsageError } from "../config/project.js";
import { report, type Outcome } from "./reporter.js";
import type { Request } from "./request.js";

// Delayed, because it would slow a run that has nothing to do.
setTimeout(
  () => void import("../toolchain/engine.js").then((v8) => v8.optimiseLater()),
  200,
).unref();

const words = process.argv.slice(2);
const separator = words.includes("--") ? words.indexOf("--") : words.length;
const [own, flags] = [words.slice(0, separator), words.slice(separator + 1)];
const json = own.includes("--json");
const manifest = readFileSync(new URL("../../package.json", import.meta.url), "utf8");

const program = new Command("ffi-gen")
  .description("Generates typed TypeScript SDKs from C++ and CUDA libraries that use TVM-FFI.")
  .version((JSON.parse(manifest) as { version: string }).version)
  .exitOverride()
  .configureOutput({ outputError: () => undefined });

program.addHelpText(
  "after",
  `
Examples:
  ffi-gen init && npm start
  ffi-gen build kernels --out sdk
  ffi-gen build add.cc --out adder --package adder --bundle-libraries
  ffi-gen generate src -p build --lib build/libmine.so --out sdk
  ffi-gen verify src --lib build/libmine.so
  ffi-gen doctor`,
);

type Handler = (request: Request) => Promise<Outcome>;

/** A command's module, which exports a function of its name, loads only when it runs. */
function define<Name extends string>(
  name: Name,
  description: string,
  load: () => Promise<Record<NoInfer<Name>, Handler>>,
): Command {
  const command = program.command(name).description(description);
  return command.option("--json", "print one JSON object instead of text").action(async () => {
    rejectMistakes(command);
    const request = { ...command.opts(), sources: command.args, flags } as Request;
    if (request.watch) return (await import("./watch.js")).watch(request, name === "build");
    process.exitCode = await report(json, async () => (await load())[name](request));
  });
}

/** Rejects command lines that would parse, but not do what the user meant. */
function rejectMistakes(command: Command): void {
  if (own.includes("")) command.error("an argument is empty\n(Is a shell variable not set?)");
  // Compilers have these as well.
  const ours = command.options.filter(
    ({ long = "" }) => !/^--(config|include-directory|debug)$/.test(long),
  );
  const misplaced = flags.find((flag) => ours.some(({ long }) => long === flag.split("=")[0]));
  if (misplaced) command.error(`${misplaced} is no compiler flag\n(Put it before \`--\`.)`);
}

function readsSources(command: Command): Command {
  return command
    .usage("[sources...] [options] [-- compiler flags]")
    .argument("[sources...]", "files, folders or globs; by default the config's")
    .option("-I, --include-directory <dir>", "add a folder to the include path", collect)
    .option("-D, --define <macro>", "define NAME or NAME=value", collect)
    .option("-p, --compile-commands <path>", "take flags from a compile_commands.json")
    .option(
      "--precompiled-header <file>",
      "include this header first in every source, as CMake does",
    )
    .option("-j, --jobs <n>", "work on this many files at once (default: one a core)", parseJobs)
    .option("--no-cache", "neither read nor fill the cache")
    .option("--config <file>", "use this config (default: ./ffi-gen.config.*)")
    .option("--no-config", "use no config");
}

function takesLibrary(command: Command): Command {
  return readsSources(command).option(
    "--lib <file>",
    "the compiled library; repeat it, dependencies first",
    collect,
  );
}

function writesSdk(command: Command): Command {
  return takesLibrary(command)
    .option("-o, --out <dir>", "the SDK's folder")
    .addOption(
      new Option("--naming <style>", "how names are spelled").choices(["preserve", "camel"]),
    )
    .addOption(
      new Option("--int64 <type>", "the type of 64-bit results").choices(["bigint", "number"]),
    )
    .option("--package <name>", "make the SDK an npm package")
    .option("--package-version <version>", "the package's version")
    .option("--bundle-libraries", "copy the compiled libraries into the package")
    .option("--bundle-tvm-ffi", "copy libtvm_ffi into the package");
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function parseJobs(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number from 1 up.");
}

writesSdk(define("generate", "write the SDK", () => import("./generate.js")))
  .option("--check", "write nothing; fail if the SDK is out of date")
  .addOption(new Option("--watch", "generate again whenever an input changes").conflicts("check"))
  .addOption(
    new Option(
      "--checksums <file>",
      "write only a C source that records the interface; link it in",
    ).conflicts("watch"),
  )
  .option("--depfile <file>", "list the inputs for Make or Ninja")
  .option("--depfile-target <path>", "the depfile's target (default: the SDK's entry)");
writesSdk(define("build", "compile the library, then write the SDK", () => import("./build.js")))
  .option("--watch", "build again whenever an input changes")
  .option("--debug", "compile without optimisation, and with debug information")
  .option("--sanitize", "compile with AddressSanitizer and UndefinedBehaviorSanitizer")
  .option("--no-verify", "do not open the library to compare it with the sources");
takesLibrary(
  define("verify", "compare the sources with the compiled library", () => import("./verify.js")),
);
readsSources(
  define(
    "lint",
    "find ambiguous tensors, wrong streams and repeated names",
    () => import("./lint/command.js"),
  ),
).option("--fix", "qualify an ambiguous Tensor where only one candidate can cross");
takesLibrary(define("inspect", "show the model", () => import("./inspect.js")));
define("init", "write a project with a first kernel", () => import("./init.js")).option(
  "--cuda",
  "make the kernel a CUDA kernel",
);
program
  .command("run")
  .description("run a TypeScript program, also on a Node that cannot")
  .argument("<file>")
  .argument("[arguments...]", "for the program")
  .allowUnknownOption()
  .action(async (file: string) => {
    const { runProgram } = await import("./init/run.js");
    const args = words.slice(words.indexOf(file, 1) + 1);
    process.exitCode = await runProgram(file, args).catch((error: Error) =>
      report(false, () => Promise.reject(error)),
    );
  });
define(
  "doctor",
  "show what was found, and how to get what is missing",
  () => import("./doctor.js"),
);

// A reader such as `head` may stop early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exitCode = 1;
});

program.parseAsync(own, { from: "user" }).catch(async (error: unknown) => {
  if (!(error instanceof CommanderError)) throw error;
  if (error.code === "commander.help" || error.exitCode === 0) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    // A second line, in parentheses, is a hint.
    const [message = "", hint] = error.message.replace(/^error: /, "").split("\n");
    const remedy = hint?.slice(1, -1) ?? "See `ffi-gen --help`. Compiler flags go after `--`.";
    process.exitCode = await report(json, () => Promise.reject(new UsageError(message, remedy)));
  }
});
