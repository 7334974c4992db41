// What the libraries in this process have registered, for ffi-gen's own commands.
import { builtins as cudaBuiltins } from "../cuda/builtins.js";
import { cuda, type DeviceInfo } from "../cuda/devices.js";
import { builtins, type Member } from "../objects/builtins.js";
import { lineageOf } from "../objects/lineage.js";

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

function toMember([name, doc, metadata, flags]: Member): MemberInfo {
  return { name, doc, metadata, flags };
}

export function describeType(typeKey: string): TypeInfo {
  const described = builtins.describeType(typeKey);
  if (!described) throw new Error(`No type ${typeKey} is registered.`);
  const [index, doc, fields, methods] = described;
  return {
    parent: lineageOf(index)[1] ?? "",
    doc: doc ?? "",
    reflected: doc !== null,
    fields: fields.map(toMember),
    methods: methods.map(toMember),
    hasInitAttribute: builtins.generatedInit(typeKey) !== undefined,
    entries: [...builtins.enumEntries(typeKey).keys()].filter((key) => typeof key === "string"),
  };
}

export interface Driver {
  version: string;
  devices: DeviceInfo[];
}

/** Throws if there is no CUDA driver. */
export function describeCudaDriver(): Driver {
  const version = cudaBuiltins.driverVersion();
  return {
    version: `${Math.floor(version / 1000)}.${(version % 1000) / 10}`,
    devices: cuda.devices(),
  };
}
