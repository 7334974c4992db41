import type { Cursor, Type } from "../clang/index.js";
import { definitionOf, isLibraryName, parametersOf, resolveCall, wrappedBy } from "./calls.js";
import { CursorMap } from "../extract/syntax/cursor-map.js";
import { pathsBelow, type Path } from "../extract/syntax/paths.js";
import { accessorOf, isCopy, isMove } from "./tensor-api.js";

/** Decides whether a use of a variable may change it, or the tensor that it points to. */
export class Writes {
  readonly #parameters = new CursorMap<boolean>();

  /** The uses below `root` that may change a variable which `isWatched`. */
  find(root: Cursor, isWatched: (variable: Cursor) => boolean): { variable: Cursor; use: Path }[] {
    const found = [];
    for (const use of pathsBelow(root)) {
      // libclang lists `q` for the capture `[&q = variable]`, and not the variable.
      const name = use.node.kind === "VariableRef" ? boundByCapture(use.node) : use.node;
      const variable = name?.kind === "DeclRefExpr" ? name.referenced : undefined;
      if (variable && isWatched(variable) && this.#escapes(use, !name?.type.canonical.isConst)) {
        found.push({ variable, use });
      }
    }
    return found;
  }

  /** Follows a value outwards until it is merely read, or goes where it could be written. */
  #escapes({ node, up }: Path, writable: boolean): boolean {
    if (!up) return false;
    const parent = up.node;
    if (parent.kind === "ParenExpr") return this.#escapes(up, writable);
    if (wrappedBy(parent)) return this.#escapesThroughCast(up, writable);
    switch (parent.kind) {
      case "MemberRefExpr": {
        if (parent.referenced?.kind === "FieldDecl") {
          // Even a const DLTensor lets its shape be written.
          return this.#escapes(up, writable || parent.spelling === "shape");
        }
        const call = up.up?.node.kind === "CallExpr" ? resolveCall(up.up.node) : undefined;
        if (!up.up || !call || !accessorOf(call)) return writable;
        return this.#escapesThroughAccessor(up.up, writable);
      }
      case "ArraySubscriptExpr":
        return this.#escapes(up, writable);
      case "UnaryOperator":
        if (["*", "&"].includes(parent.operator ?? "")) return this.#escapes(up, writable);
        return ["++", "--"].includes(parent.operator ?? "") && writable;
      case "BinaryOperator":
        return !/^([<>]=?|[=!]=|&&|\|\|)$/.test(parent.operator ?? "") && writable;
      case "CallExpr": {
        const call = resolveCall(parent);
        if (call && accessorOf(call)) return this.#escapesThroughAccessor(up, writable);
        return writable && this.#escapesThroughCall(node, up);
      }
      case "InitListExpr": {
        // libclang hides the conversions here. An element of the same type is a copy.
        const element = parent.type.bare.element.bare;
        return writable && (element.kind === "Pointer" || !element.equals(node.type.bare));
      }
      default:
        return writable;
    }
  }

  /** The result may refer to the object, as that of `optional.value()` does. */
  #escapesThroughAccessor(call: Path, writable: boolean): boolean {
    const { kind, pointee } = call.node.type.canonical;
    return (
      (writable || pointee.kind === "Record") &&
      this.#escapes(call, writable && (kind !== "Pointer" || !pointee.isConst))
    );
  }

  #escapesThroughCast(cast: Path, writable: boolean): boolean {
    const type = cast.node.type.canonical;
    const isImplicit = cast.node.kind === "UnexposedExpr";
    const target = type.kind === "Pointer" ? type.pointee : type;
    if (type.kind === "Pointer" ? !isHandle(target) : type.kind === "Record") {
      return this.#escapes(cast, !target.isConst && (writable || !isImplicit));
    }
    // A scalar is read by an implicit conversion. Without one, the cast makes a reference.
    return writable && !isImplicit && type.kind !== "Void" && type.kind !== "Bool";
  }

  #escapesThroughCall(argument: Cursor, path: Path): boolean {
    const call = resolveCall(path.node);
    if (!call || call.isDependent) return true;
    if (isMove(call)) return this.#escapes(path, true);
    if (isCopy(call)) return false;
    const index = call.arguments.findIndex((other) => other.hash === argument.hash);
    const declared = parametersOf(call.callee)[index]?.type.canonical;
    if (!declared) return true;
    if (declared.pointee.kind === "Invalid" || declared.pointee.isConst) {
      // By value, unless it is a pointer that a template takes under another name.
      if (declared.kind !== "Unexposed" || argument.type.canonical.kind !== "Pointer") return false;
    }
    const definition = isLibraryName(call.name) ? undefined : definitionOf(call.callee);
    const parameter = definition && parametersOf(definition)[index];
    if (!parameter || definition.kind === "CXXConstructor") return true;
    return this.#parameters.remember(
      parameter,
      true,
      () => this.find(definition, (variable) => variable.equals(parameter)).length > 0,
    );
  }
}

function boundByCapture({ referenced }: Cursor): Cursor | undefined {
  return referenced?.type.kind === "LValueReference" ? referenced.initializer : undefined;
}

/** A pointer to `void` or to an opaque struct cannot be used to change a tracked variable. */
function isHandle(pointee: Type): boolean {
  return pointee.kind === "Void" || (pointee.kind === "Record" && pointee.size < 0);
}
