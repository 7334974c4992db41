import type { Callable, Declared } from "../../model/model.js";
import { freeName, memberName } from "../text/identifiers.js";
import { claimant, type Claimant, type Naming } from "./naming.js";

export interface Named {
  /** As C++ registers it. */
  registered: string;
  /** As the SDK spells it. */
  name: string;
}

export interface MethodGroup extends Named {
  overloads: Callable[];
}

type MemberKind = "field" | "method" | "entry";

interface Member extends Named {
  kind: MemberKind;
  claimant: Claimant;
}

/** Hands out the names on one side of a class, instance or static, or on a module view. */
export class MemberNames {
  private readonly members: Map<string, Member>;

  constructor(
    private readonly owner: string,
    private readonly naming: Naming,
    /** Names that no member may have. */
    private readonly reserved: readonly string[],
    inherited?: MemberNames,
  ) {
    this.members = new Map(inherited?.members);
  }

  /** A redeclared member keeps the name that it has in the ancestor. */
  claim(
    kind: MemberKind,
    { name: registered, location }: Declared & { name: string },
    wanted = this.naming.member(this.owner, registered),
  ): Named {
    for (const member of this.members.values()) {
      if (member.registered === registered && member.kind === kind) {
        return { registered, name: member.name };
      }
    }

    const who = claimant(kind, `${this.owner}.${registered}`, location);
    const rival = this.members.get(wanted);
    const madeToCollide =
      rival && rival.registered !== registered && !rival.name.endsWith("_") ? rival : undefined;
    // Awaiting a result would call its `then`.
    const isTaken = (name: string): boolean =>
      this.members.has(name) ||
      this.reserved.includes(name) ||
      (name === "then" && kind === "method");
    const name = freeName(wanted, isTaken);
    if (madeToCollide) this.naming.collide(memberName(wanted), madeToCollide.claimant, who);
    else if (name !== wanted) this.naming.movedAside(who, memberName(name), memberName(wanted));
    this.members.set(name, { registered, name, kind, claimant: who });
    return { registered, name };
  }

  /** Gathers overloads under their name, in the order of registration. */
  claimMethods(methods: (Callable & { name: string })[]): MethodGroup[] {
    const groups = new Map<string, MethodGroup>();
    for (const method of methods) {
      const group = groups.get(method.name) ?? { ...this.claim("method", method), overloads: [] };
      group.overloads.push(method);
      groups.set(method.name, group);
    }
    return [...groups.values()];
  }
}
