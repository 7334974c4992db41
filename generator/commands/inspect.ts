import { formatType } from "../passes/type-notation.js";
import { formatShape, type TensorContract } from "../model/contract.js";
import type {
  Callable,
  ClassModel,
  Declared,
  ExecutableModel,
  LibraryModel,
  Parameter,
  Registered,
} from "../model/model.js";
import { readModel, refreshShims } from "./pipeline/model.js";
import { shown, type Outcome } from "./reporter.js";
import { projectOf, runOptionsOf, type Request } from "./request.js";

/** Shows what could be read even beside errors, since that is when it is wanted most. */
export async function inspect(request: Request): Promise<Outcome> {
  const project = await projectOf(request);
  await refreshShims(project);
  const { model, diagnostics } = await readModel(project, runOptionsOf(request));
  return { diagnostics, data: model, text: model.libraries.flatMap(describeLibrary).join("\n") };
}

function describeLibrary({
  name,
  functions,
  classes,
  enums,
  modules,
  unbound,
  executable,
}: LibraryModel): string[] {
  const lines = [
    ...functions.flatMap((model) => [
      ...describeCallable(
        `${model.linkage === "symbol" ? "export" : "function"} ${model.name}`,
        model,
      ),
      ...describeRegistration(model),
    ]),
    ...classes.flatMap(describeClass),
    ...enums.map((model) => {
      const enumerators = model.enumerators.map(({ name, value }) => `${name} = ${value}`);
      return `enum ${model.name} { ${enumerators.join(", ")} }${place(model)}`;
    }),
    ...modules.flatMap((model) => [
      `module ${model.kind}${place(model)}`,
      ...indent(model.functions.flatMap((entry) => describeCallable(entry.name, entry))),
    ]),
    ...(executable ? describeExecutable(executable) : []),
    ...unbound.map(
      (each) => `unbound ${each.name ?? "(a computed name)"}: ${each.reason}${place(each)}`,
    ),
  ];
  return [`library ${name}`, ...indent(lines)];
}

function describeExecutable({ device, functions, weights }: ExecutableModel): string[] {
  const members = [
    ...functions.flatMap((each) => describeCallable(each.name, each)),
    ...weights.map(({ name }) => `weight ${name}`),
  ];
  return [`model for ${device}`, ...indent(members)];
}

function describeClass(model: ClassModel): string[] {
  const members = [
    ...model.constructors.flatMap((constructor) => describeCallable("new", constructor)),
    ...(model.fieldConstructor ? ["new, from its fields"] : []),
    ...model.fields.map(
      ({ name, type, writable }) => `${writable ? "" : "readonly "}${name}: ${formatType(type)}`,
    ),
    ...model.methods.flatMap((method) =>
      describeCallable(`${method.static ? "static " : ""}${method.name}`, method),
    ),
    ...model.entries.map((name) => `entry ${name}`),
  ];
  const opaque = model.reflected ? "" : ", an opaque handle";
  return [
    `class ${model.typeKey} extends ${model.parent}${opaque}${place(model)}`,
    ...describeRegistration(model),
    ...indent(members),
  ];
}

function describeCallable(heading: string, callable: Callable): string[] {
  const { signature } = callable;
  if (signature === "packed") return [`${heading}(...), untyped in C++${place(callable)}`];
  const parameters = signature.parameters.map((each, index) => ({
    ...each,
    name: each.name ?? `arg${index}`,
  }));
  const list = parameters.map(describeParameter).join(", ");
  return [
    `${heading}(${list}): ${formatType(signature.result)}${place(callable)}`,
    ...indent(parameters.flatMap(describeTensor)),
  ];
}

function describeParameter({ name, type, default: fallback }: Parameter): string {
  return `${name}: ${formatType(type)}${fallback ? ` = ${fallback.text}` : ""}`;
}

function describeTensor({ name, resolution, contract }: Parameter): string[] {
  const path = resolution?.path.map((step) => `${step.via} ${step.name}`).join(", then ");
  return [
    ...(resolution
      ? [
          `${name}: spelled ${resolution.spelled}, is ${resolution.resolved}${path ? `, by ${path}` : ""}`,
        ]
      : []),
    ...(contract ? [`${name}: ${describeContract(contract)}`] : []),
  ];
}

function describeContract(contract: TensorContract): string {
  return `must be ${describeFacts(contract)} (${contract.stated ? "stated" : "read from its checks"})`;
}

function describeFacts(contract: TensorContract): string {
  const { dtypes, laneDTypes, ranks, extents, devices, hostMemory, contiguous, elements } =
    contract;
  if (elements) return `(${elements.map((each) => describeFacts(each) || "any").join("; ")})`;
  const facts = [
    (dtypes ?? laneDTypes)?.join(" or "),
    ranks && `of rank ${ranks.join(" or ")}`,
    extents?.length && `of shape ${formatShape(contract)}`,
    devices ? `on ${devices.join(" or ")}` : hostMemory && "in host memory",
    contiguous && "contiguous",
    ...Object.entries(contract.same ?? {}).map(([property, name]) => `of ${property} ${name}`),
  ];
  return facts.filter(Boolean).join(", ");
}

function describeRegistration({ registeredBy }: Registered): string[] {
  return registeredBy ? [`  registered by a call of ${registeredBy.join(" or ")}`] : [];
}

function place({ location }: Declared): string {
  return location ? `  [${shown(location.file)}:${location.line}]` : "";
}

function indent(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
