import { inputError, type InputError } from "../model/diagnostic.js";
import { cppExpression, cppHeaderName, stringLiteral } from "./text/escape.js";
import { render } from "./text/templates.js";

/** A kernel template's instance, and the symbol to export it as. */
export interface ShimInstance {
  name: string;
  /** Such as `demo::scale<float, 4>`. */
  expression: string;
}

/** C++ that includes `includes`, as they are spelled, and exports each instance. */
export function emitShim(instances: ShimInstance[], includes: string[]): string {
  const headers = includes.map((path) => {
    const header = cppHeaderName(path);
    if (header) return header;
    throw badInstance(`C++ cannot include ${stringLiteral(path)}`, "Rename the file.");
  });
  const seen = new Set<string>();
  const exports = instances.map(({ name, expression }) => {
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      const remedy = "Use letters, digits and underscores; `renames` can change it in the SDK.";
      throw badInstance(`${stringLiteral(name)} cannot be the name of an exported symbol`, remedy);
    }
    if (seen.has(name)) {
      throw badInstance(`two instances are called ${name}`, "Give each instance its own name.");
    }
    seen.add(name);
    const callable = cppExpression(expression);
    if (callable) return { name, callable };
    throw badInstance(
      `the instance ${name} is not one C++ expression: ${stringLiteral(expression)}`,
      "Name a function or a template's instance, as in demo::scale<float, 4>.",
    );
  });
  return render("shim.cc", { headers, exports });
}

function badInstance(message: string, remedy: string): InputError {
  return inputError({ code: "bad-instance", message, remedy });
}
