import type { Cursor } from "../clang/index.js";
import { uniqueBy } from "../../../model/collections.js";
import { formOf } from "./forms/index.js";
import { functionBehind } from "./syntax/callees.js";
import { findConstructor } from "./syntax/constructors.js";
import type { Operand } from "./syntax/expressions.js";
import { isFunction, isLibraryCode, isPattern, MAKERS } from "./syntax/kinds.js";
import { RecordView } from "./syntax/records.js";

/** A function of the project, or a registering one of TVM-FFI, that a call may run. */
export interface Target {
  callee: Cursor;
  /** Whether the call's last arguments are the callee's. */
  getsArguments: boolean;
}

/** Library functions that call what they are given, and whether they pass their arguments on. */
const INVOKERS = new Map([
  ["std::call_once", true],
  ["std::invoke", true],
  ["std::function::operator()", true],
  ["std::for_each", false],
  ["std::apply", false],
]);

/** Decides what each call runs. It must see the calls in the order in which they happen. */
export class CallTargets {
  /** By hash: the classes that were constructed, which are those that a virtual call can reach. */
  readonly #constructed = new Map<number, Cursor>();

  /** `isIndirect` says that another run of the same call could have other targets. */
  of({ cursor: call, scope }: Operand): { targets: Target[]; isIndirect: boolean } {
    const direct = (callees: Cursor[]) => ({ targets: asTargets(callees), isIndirect: false });
    const through = (values: Cursor[], getsArguments = true) => {
      const callees = values.flatMap((cursor) => functionBehind({ cursor, scope }) ?? []);
      return { targets: asTargets(callees.filter(canBeFollowed), getsArguments), isIndirect: true };
    };

    const callee = call.referenced;
    if (!callee || !isFunction(callee)) return through(call.children.slice(0, 1));
    if (formOf(callee)) return direct([callee]);
    if (isLibraryCode(callee)) {
      const name = callee.qualifiedName;
      if (INVOKERS.has(name)) return through(call.arguments, INVOKERS.get(name));
      return direct(MAKERS.has(name) ? this.#constructorsRunBy(callee, call) : []);
    }
    if (callee.kind === "CXXConstructor") this.#construct(callee.parent);
    if (!callee.isVirtualMethod || !call.isDynamicCall) return direct([callee]);
    const overriders = this.#overridersOf(callee);
    return { targets: asTargets(overriders.length > 0 ? overriders : [callee]), isIndirect: true };
  }

  #construct(record: Cursor | undefined): void {
    if (record) this.#constructed.set(record.hash, record);
  }

  #constructorsRunBy(maker: Cursor, call: Cursor): Cursor[] {
    const [type] = maker.templateArguments;
    const record = typeof type === "object" ? RecordView.of(type) : undefined;
    if (!record) return [];
    this.#construct(record.declaration);
    const given = call.arguments.map((argument) => argument.type);
    return [findConstructor(record, given) ?? []].flat().filter(canBeFollowed);
  }

  #overridersOf(method: Cursor): Cursor[] {
    const base = method.parent?.qualifiedName ?? "";
    const { parameters } = method.type.canonical;
    const overrides = (other: Cursor): boolean => {
      const others = other.type.canonical.parameters;
      return (
        others.length === parameters.length && parameters.every((p, i) => others[i]?.equals(p))
      );
    };
    const found = [...this.#constructed.values()].flatMap(({ type }) => {
      const record = RecordView.of(type);
      const members = record?.pathTo(base) && record.lookup(method.spelling)?.found;
      return members?.filter(overrides).filter(canBeFollowed) ?? [];
    });
    return uniqueBy(found, ({ usr }) => usr);
  }
}

function asTargets(callees: Cursor[], getsArguments = true): Target[] {
  return callees.map((callee) => ({ callee, getsArguments }));
}

/** Looking a member up in a class may give a template, whose calls are not resolved. */
function canBeFollowed(callee: Cursor): boolean {
  return !isPattern(callee) && !isLibraryCode(callee);
}
