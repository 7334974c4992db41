import type { Diagnostic } from "../../../model/diagnostic.js";
import type { Signature } from "../../../model/model.js";
import { partsOf, type FfiType } from "../../../model/types.js";
import type { BodyFacts, StreamUse } from "./body-facts.js";
import { allowsSecondGpu } from "./solver.js";

/** A registered function, with its linked facts. */
export interface RegisteredBody {
  name: string;
  signature: Signature | "packed";
  /** The C++ function's parameter `i + shift` is the signature's `i`. */
  shift: number;
  body: Required<BodyFacts>;
}

const NAMES_SHOWN = 3;

const PROBLEMS = {
  launch: {
    code: "default-stream",
    problem: "a kernel is launched on a hard-coded default stream, not on the caller's",
    inner: "the launch is here",
    remedy:
      "Launch on TVMFFIEnvGetStream(device.device_type, device.device_id) of a tensor's device.",
  },
  lookup: {
    code: "device-zero-stream",
    problem: "device 0's stream is used, whatever device the tensors are on",
    inner: "the stream is looked up here",
    remedy: "Pass the device_id of a tensor's device.",
  },
};

/** One warning for each place that fixes a stream, naming the registered functions that reach it. */
export function warnOfStreams(registered: RegisteredBody[]): Diagnostic[] {
  const places = new Map<string, { use: StreamUse; names: Set<string> }>();
  for (const each of registered) {
    for (const use of each.body.streams.filter((use) => isHardCoded(use, each))) {
      const key = JSON.stringify([use.kind, use.decidedAt ?? use.location]);
      const place = places.get(key) ?? { use, names: new Set() };
      places.set(key, place);
      place.names.add(each.name);
    }
  }
  return [...places.values()].map(({ use, names }) => {
    const { code, problem, inner, remedy } = PROBLEMS[use.kind === "launch" ? "launch" : "lookup"];
    return {
      severity: "warning",
      code,
      message: `in ${listed([...names].sort())}, ${problem}`,
      location: use.decidedAt ?? use.location,
      remedy,
      notes: use.decidedAt && [{ message: inner, location: use.location }],
    };
  });
}

function isHardCoded({ kind, operands: [value] }: StreamUse, registered: RegisteredBody): boolean {
  if (kind === "launch") return typeof value === "number";
  return kind === "lookup" && value === 0 && mayUseSecondGpu(registered);
}

function mayUseSecondGpu({ signature, shift, body }: RegisteredBody): boolean {
  if (signature === "packed") return true;
  return signature.parameters.some(({ type }, index) =>
    type.kind === "tensor"
      ? allowsSecondGpu(body.precondition, index + shift)
      : mayNameADevice(type),
  );
}

function mayNameADevice(type: FfiType): boolean {
  return ["tensor", "device", "any"].includes(type.kind) || partsOf(type).some(mayNameADevice);
}

function listed(names: string[]): string {
  const shown = names.slice(0, NAMES_SHOWN).map((name) => JSON.stringify(name));
  const more = names.length - shown.length;
  return shown.join(", ") + (more > 0 ? ` and ${more} more` : "");
}
