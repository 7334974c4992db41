import { basename } from "node:path";
import { parseMetadata } from "@ffi-gen/runtime/internal";
import { sortedBy } from "../../model/collections.js";
import { inputError, type Diagnostic } from "../../model/diagnostic.js";
import type { Bindings, Callable, ClassModel, Declared, FunctionModel } from "../../model/model.js";
import type { UserMetadata } from "../../model/model.js";
import type { FfiType } from "../../model/types.js";
import { readCompiledKernels } from "./compiled-code.js";
import { listLibrary, type OpenOptions } from "./list-library.js";
import type { Added, ListedType, Listing } from "./listing.js";
import { fieldTraits, isStatic, splitMethods } from "./members.js";
import { METADATA_REMEDY } from "./report.js";
import { typeOfSchema } from "./schema-types.js";

type Offered = Pick<Listing, "globals" | "types" | "symbols">;

export interface CompiledLibrary {
  bindings: Bindings;
  diagnostics: Diagnostic[];
}

const EMPTY_LISTING: Offered = { globals: [], types: [], symbols: [] };
const COMPILER_RUNTIME = /^lib(tvm_runtime|cute_dsl_runtime)/;

/**
 * Binds a library from what it records: the globals and classes that any of `files` adds, and the
 * exported functions of the last. Of a compiler's runtime under its kernels, nothing is bound.
 */
export async function readCompiledLibrary(
  files: string[],
  options?: OpenOptions,
): Promise<CompiledLibrary> {
  const kernels = await readCompiledKernels(files, options);
  const { functions, executable } = kernels;
  const isRuntime = (file: string): boolean => COMPILER_RUNTIME.test(basename(file));
  const hasMetadata = !kernels.isWholeLibrary || !files.slice(0, -1).every(isRuntime);
  const listing = hasMetadata ? await listLibrary(files, options) : EMPTY_LISTING;
  const symbols = listing.symbols.filter(
    ({ name }) => !executable && !functions.some((each) => each.name === name),
  );
  const { bindings, diagnostics } = new ListingBinder({ ...listing, symbols }).bind();
  const name = files.map((file) => basename(file)).join(", ");
  const isEmpty = bindings.functions.length + bindings.classes.length === 0;
  if (isEmpty && functions.length === 0 && !executable) {
    throw inputError({
      code: "nothing-registered",
      message: `${name} registers no function or class with TVM-FFI, and exports no function`,
      remedy: "Check that this is the right library, and that the linker kept its registrations.",
    });
  }
  return {
    bindings: {
      ...bindings,
      functions: sortedBy([...bindings.functions, ...functions], (each) => each.name),
      ...(executable && { executable }),
    },
    diagnostics: [...(isEmpty ? [] : [lossNote(name)]), ...diagnostics, ...kernels.diagnostics],
  };
}

function lossNote(name: string): Diagnostic {
  return {
    severity: "note",
    code: "closed-library",
    message:
      `only the metadata of ${name} was read. It has no parameter names, C++ comments, C++ enums, ` +
      "module functions or tensor contracts. It does not tell integer widths (all are 64-bit, so " +
      "a narrower one is not range-checked), a stream from any other void* or integer, or which " +
      "references can be null.",
    remedy: "Give the library's sources too, if you have them.",
  };
}

class ListingBinder {
  private readonly listing: Offered;
  private readonly types: Map<string, ListedType>;
  /** Grows while it is walked, as classes mention further classes. */
  private readonly neededClasses: Set<string>;
  private readonly diagnostics: Diagnostic[] = [];

  constructor(listing: Offered) {
    this.listing = listing;
    this.types = new Map(listing.types.map((type) => [type.typeKey, type]));
    const described = listing.types.filter((type) => isAdded(type) && type.reflected);
    this.neededClasses = new Set(described.map(({ typeKey }) => typeKey).sort());
  }

  bind(): CompiledLibrary {
    const { globals, symbols } = this.listing;
    const functions = sortedBy(
      [
        ...globals
          .filter(isAdded)
          .map((each) => ({ ...each, doc: "", linkage: "global" as const })),
        ...symbols.map((each) => ({ ...each, linkage: "symbol" as const })),
      ],
      ({ name }) => name,
    ).map(({ name, linkage, ...listed }): FunctionModel => ({
      name,
      linkage,
      ...this.callable(name, listed),
    }));
    const classes: ClassModel[] = [];
    for (const typeKey of this.neededClasses) {
      const type = this.types.get(typeKey);
      if (type) classes.push(this.bindClass(type));
    }
    return {
      bindings: {
        functions,
        classes: sortedBy(classes, ({ typeKey }) => typeKey),
        enums: [],
        modules: [],
        unbound: [],
      },
      diagnostics: this.diagnostics,
    };
  }

  private bindClass(type: ListedType): ClassModel {
    const { typeKey, parent, reflected, entries } = type;
    this.neededClasses.add(parent);
    const { methods, constructors, fieldConstructor } = splitMethods(type);
    const result: FfiType = { kind: "object", typeKey, nullable: false };
    return {
      typeKey,
      parent,
      reflected,
      ...documented(type.doc),
      fields: type.fields.map((field) => ({
        name: field.name,
        ...this.readType(`${typeKey}.${field.name}`, field.metadata),
        ...fieldTraits(field),
        ...documented(field.doc),
      })),
      methods: methods.map((method) => ({
        name: method.name,
        static: isStatic(method),
        ...this.callable(`${typeKey}.${method.name}`, method, isStatic(method) ? 0 : 1),
      })),
      constructors: constructors.map((listed) => {
        const { signature, ...rest } = this.callable(`${typeKey}.${listed.name}`, listed);
        return {
          ...rest,
          signature: signature === "packed" ? signature : { ...signature, result },
        };
      }),
      fieldConstructor,
      entries,
    };
  }

  private callable(name: string, listed: { metadata: string; doc: string }, selves = 0): Callable {
    const { type, ...metadata } = this.readType(name, listed.metadata);
    const typed = type.kind === "function" ? type.signature : undefined;
    const parameters = typed?.parameters.slice(selves).map((each) => ({ type: each }));
    return {
      signature: typed && parameters ? { parameters, result: typed.result } : "packed",
      ...metadata,
      ...documented(listed.doc),
    };
  }

  private readType(name: string, text: string): { type: FfiType; metadata?: UserMetadata } {
    const metadata = parseMetadata(text);
    if (!metadata.schema) {
      const message = `${name} is left untyped, as ${metadata.problem}`;
      if (metadata.damaged) this.warn("damaged-metadata", name, message);
      else
        this.warn(
          "no-metadata",
          name,
          message,
          `${METADATA_REMEDY} Or declare its signature under \`types\` in the config.`,
        );
      return { type: { kind: "any" } };
    }
    const { type, unknown, classes } = typeOfSchema(metadata.schema, (key) => this.types.has(key));
    for (const typeKey of classes) this.neededClasses.add(typeKey);
    if (unknown.length > 0) {
      const names = unknown.join(", ");
      this.warn("unknown-type", name, `${name} uses the unknown type ${names}, bound as any value`);
    }
    return { type, ...(metadata.user && { metadata: metadata.user }) };
  }

  private warn(code: string, subject: string, message: string, remedy?: string): void {
    this.diagnostics.push({
      severity: "warning",
      code,
      subject,
      message,
      ...(remedy && { remedy }),
    });
  }
}

function isAdded({ file }: Added): boolean {
  return file !== undefined;
}

function documented(text: string): Declared {
  return text.trim() === "" ? {} : { doc: { text: text.trim() } };
}
