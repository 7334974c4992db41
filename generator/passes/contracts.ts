import type { Config } from "../config/config.js";
import type { LibraryModel } from "../model/model.js";
import { addStatedContract, ContractError, isTensorOrOptional } from "../model/stated-contracts.js";
import { byName, callablesOf, findParameters } from "./config-names.js";
import type { ConfigReport } from "./report.js";
import { formatType } from "./type-notation.js";

/** Adds the config's `contracts` to those that were read from the code, in place. */
export function stateContracts(
  libraries: LibraryModel[],
  { contracts = {} }: Pick<Config, "contracts">,
  report: ConfigReport,
): void {
  const callables = byName(libraries.flatMap(callablesOf));
  for (const [name, statements] of Object.entries(contracts)) {
    const overloads = callables.get(name);
    if (!overloads) {
      report.unmatched(["contracts", name], callables.keys());
      continue;
    }
    for (const [parameterName, stated] of Object.entries(statements)) {
      const keys = ["contracts", name, parameterName];
      for (const { parameter, list } of findParameters(keys, overloads, report)) {
        if (!isTensorOrOptional(parameter.type)) {
          const message = `${parameterName} is ${formatType(parameter.type)}, not a tensor`;
          report.error(keys, message, "Only a tensor or an optional tensor can have a contract.");
          continue;
        }
        try {
          addStatedContract(list, parameter, stated);
        } catch (error) {
          if (!(error instanceof ContractError)) throw error;
          report.error(keys, error.message, "Correct the contract.");
        }
      }
    }
  }
}
