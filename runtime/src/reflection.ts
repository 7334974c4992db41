// What the libraries in this process have registered, for ffi-gen's own commands.
import { builtins, sharedRealm } from "./builtins.js";
import { cuda, type DeviceInfo } from "./cuda/devices.js";
import { enumEntries } from "./objects/enum-entries.js";
import { lineageOf } from "./objects/lineage.js";

export interface MemberInfo {
  name: string;
  doc: string;
  metadata: string;
  flags: number;
}

export interface TypeInfo {
  parent: string;
  doc: string;
  /** Whether an `ObjectDef` describes the type. */
  reflected: boolean;
  /** Its own, without the inherited ones. */
  fields: MemberInfo[];
  methods: MemberInfo[];
  hasInitAttribute: boolean;
  entries: string[];
}

export function listTypeKeys(): string[] {
  return (builtins.query("ffi.GetRegisteredTypeKeys", []) as string[]).sort();
}

export function describeType(typeKey: string): TypeInfo {
  const described = builtins.describeType(typeKey);
  if (!described) throw new Error(`No type ${typeKey} is registered.`);
  const [index, doc, fields, methods] = described;
  const toMember = ([name, text, metadata, flags]: (typeof fields)[number]): MemberInfo => ({
    name,
    doc: text,
    metadata,
    flags,
  });
  return {
    parent: lineageOf(index)[1] ?? "",
    doc: doc ?? "",
    reflected: doc !== null,
    fields: fields.map(toMember),
    methods: methods.map(toMember),
    hasInitAttribute: builtins.typeFunction(typeKey, "__ffi_init__") !== undefined,
    entries: [...enumEntries(typeKey, sharedRealm).keys()].filter((key) => typeof key === "string"),
  };
}

export type DriverProbe =
  | { available: true; version: string; devices: DeviceInfo[] }
  | { available: false; reason: string };

export function probeCudaDriver(): DriverProbe {
  try {
    const version = builtins.driverVersion();
    return {
      available: true,
      version: `${Math.floor(version / 1000)}.${(version % 1000) / 10}`,
      devices: cuda.devices(),
    };
  } catch (error) {
    return { available: false, reason: error instanceof Error ? error.message : String(error) };
  }
}
