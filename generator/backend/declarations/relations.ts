// Makes it a type error to pass tensors whose dtypes or devices must be equal and are not.
import type { TensorContract } from "../../model/contract.js";
import type { Parameter } from "../../model/model.js";
import { freeName, parameterNames, pascalCase } from "../text/identifiers.js";
import { assignment, generic, type Code } from "../text/layout.js";
import type { Scope } from "./symbols.js";
import { allowedCode, allowedValues, typeCode, type Property } from "./types.js";

const PROPERTIES = {
  dtype: { suffix: "DType", any: "DType", same: "SameDType" },
  device: { suffix: "Device", any: "DeviceType", same: "SameDevice" },
} as const;

/** A dtype or a device type that several tensors share. */
interface Variable {
  name: string;
  property: Property;
  /** The first required tensor that has it, whose argument decides it. */
  leader: Leader;
}

interface Leader {
  /** Of the type parameter that is its argument's type. */
  name: string;
  parameter: Parameter;
  contract: TensorContract;
}

/**
 * The type parameters of one signature. A typed array's type holds no dtype name to infer, so the
 * leader's whole type is inferred, and each variable is a later parameter with a computed default.
 */
export class Relations {
  private readonly leaders: Leader[] = [];
  private readonly variables: Variable[] = [];

  constructor(
    parameters: Parameter[],
    private readonly scope: Scope,
  ) {
    const contracts = parameters.flatMap(({ contract }) =>
      contract ? withElements(contract) : [],
    );
    if (!contracts.some(({ same }) => same)) return;
    const taken = new Set<string>();
    const claim = (wanted: string): string => {
      const name = freeName(wanted, (each) => taken.has(each) || scope.plan.names.has(each));
      taken.add(name);
      return name;
    };
    const stems = parameterNames(parameters.map(({ name }) => name)).map(pascalCase);
    parameters.forEach((parameter, index) => {
      const { type, contract } = parameter;
      if (type.kind !== "tensor" || !contract) return;
      const led = (["dtype", "device"] as const).filter(
        (property) =>
          !this.variableOf(contract, property) && canDiffer(contract, property, contracts),
      );
      if (led.length === 0) return;
      const leader = { name: claim(`${stems[index]}Tensor`), parameter, contract };
      this.leaders.push(leader);
      for (const property of led) {
        const name = claim(`${stems[index]}${PROPERTIES[property].suffix}`);
        this.variables.push({ name, property, leader });
      }
    });
  }

  /** The type parameters that are inferred from arguments. The others follow from them. */
  get inferredNames(): string[] {
    return this.leaders.map(({ name }) => name);
  }

  /** Their declarations. `optional` lets a reference leave them out. */
  inferred({ optional = false } = {}): Code[] {
    return this.leaders.map(({ name, parameter, contract }) => {
      // A constraint comes before the variables, so it computes those that it needs.
      const scope = this.scopeWith((variable) =>
        variable.leader.parameter === parameter ? undefined : this.valueOf(variable),
      );
      const constraint = typeCode(parameter.type, "in", scope, contract);
      const declaration = [name, " extends ", constraint];
      return optional ? assignment(declaration, constraint) : declaration;
    });
  }

  derived(): Code[] {
    return this.variables.map((variable) => {
      const { name, property, leader } = variable;
      const allowed = allowedCode(leader.contract, property, this.scope);
      const constraint = allowed ?? this.scope.runtime(PROPERTIES[property].any);
      return assignment([name, " extends ", constraint], this.valueOf(variable));
    });
  }

  /** The type parameter that stands for the whole of this parameter's type. */
  typeOf(parameter: Parameter): string | undefined {
    return this.leaders.find((leader) => leader.parameter === parameter)?.name;
  }

  /** The scope in which all the type parameters are declared. */
  get inside(): Scope {
    return this.variables.length > 0 ? this.scopeWith(({ name }) => name) : this.scope;
  }

  private scopeWith(spell: (variable: Variable) => Code | undefined): Scope {
    return {
      ...this.scope,
      shared: (contract, property) => {
        const variable = this.variableOf(contract, property);
        const code = variable && spell(variable);
        if (!variable || code === undefined) return undefined;
        const own = allowedCode(contract, property, this.scope);
        const isImplied = allowsAll(contract, variable.leader.contract, property);
        return own === undefined || isImplied ? code : [code, " & (", own, ")"];
      },
    };
  }

  private valueOf({ property, leader }: Variable): Code {
    const allowed = allowedCode(leader.contract, property, this.scope);
    const same = this.scope.runtime(PROPERTIES[property].same);
    return generic(same, leader.name, ...(allowed === undefined ? [] : [allowed]));
  }

  private variableOf({ same }: TensorContract, property: Property): Variable | undefined {
    return this.variables.find(
      (each) =>
        each.property === property && each.leader.contract.same?.[property] === same?.[property],
    );
  }
}

function withElements(contract: TensorContract): TensorContract[] {
  return contract.elements ? contract.elements.flatMap(withElements) : [contract];
}

/** Whether another tensor shares the property, and their own contracts would let them differ. */
function canDiffer(contract: TensorContract, property: Property, all: TensorContract[]): boolean {
  const variable = contract.same?.[property];
  const sharers = all.filter(({ same }) => variable !== undefined && same?.[property] === variable);
  const values = sharers.map((each) => allowedValues(each, property));
  return sharers.length > 1 && (values.includes(undefined) || new Set(values.flat()).size > 1);
}

function allowsAll(contract: TensorContract, other: TensorContract, property: Property): boolean {
  const own = allowedValues(contract, property);
  return allowedValues(other, property)?.every((value) => own?.includes(value)) ?? false;
}
