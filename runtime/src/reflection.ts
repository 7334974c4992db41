// What the libraries in this process have registered, for ffi-gen's own commands. Programs do not
// load this file, so it takes the builtins from the bundle and imports only types.
import type { Builtins, Member } from "./builtins.js";
import type { cuda, DeviceInfo } from "./cuda/devices.js";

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

interface Bundle {
  builtins: Builtins;
  cuda: typeof cuda;
}

function loadBundle(): Bundle {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- it loads the addon, so on demand
  return require("./bundle.js") as Bundle;
}

export function listTypeKeys(): string[] {
  return (loadBundle().builtins.query("ffi.GetRegisteredTypeKeys", []) as string[]).sort();
}

function toMember([name, doc, metadata, flags]: Member): MemberInfo {
  return { name, doc, metadata, flags };
}

export function describeType(typeKey: string): TypeInfo {
  const { builtins } = loadBundle();
  const described = builtins.describeType(typeKey);
  if (!described) throw new Error(`No type ${typeKey} is registered.`);
  const [index, doc, fields, methods] = described;
  return {
    parent: builtins.lineage(index)[1] ?? "",
    doc: doc ?? "",
    reflected: doc !== null,
    fields: fields.map(toMember),
    methods: methods.map(toMember),
    hasInitAttribute: builtins.generatedInit(typeKey) !== undefined,
    entries: [...builtins.enumEntries(typeKey).keys()].filter((key) => typeof key === "string"),
  };
}

export type DriverProbe =
  | { available: true; version: string; devices: DeviceInfo[] }
  | { available: false; reason: string };

export function probeCudaDriver(): DriverProbe {
  try {
    const { builtins, cuda } = loadBundle();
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
