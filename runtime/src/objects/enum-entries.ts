import { bindIdentity, builtins } from "../builtins.js";
import { invoke } from "../call/invoke.js";
import { t } from "../codecs/index.js";
import { handle } from "../codecs/objects.js";
import { Tag } from "../frame.js";
import type { Realm } from "./realm.js";

/** A reflected enum's entries by name, with other keys among them. Empty for any other type. */
export function enumEntries(typeKey: string, realm: Realm): Map<unknown, unknown> {
  const entries = t.map(t.any, t.any);
  // TVM-FFI 0.1.13 moved the entries from a Dict of their own into a state object.
  const holder =
    builtins.typeAttribute(typeKey, "__ffi_enum__") ??
    builtins.typeAttribute(typeKey, "__ffi_enum_entries__");
  if (!holder) return new Map();
  try {
    if (holder.tag === Tag.Dict)
      return bindIdentity(typeKey, realm, handle, entries).call(holder) as Map<unknown, unknown>;
    const getter = builtins.fieldAccessor("ffi.EnumState", "indexes", false);
    if (!getter) return new Map();
    const target = {
      label: typeKey,
      signature: t.fn({ holder: handle }, entries),
      handle: getter,
      realm,
    };
    return invoke(target, [holder]) as Map<unknown, unknown>;
  } finally {
    holder.release();
  }
}
