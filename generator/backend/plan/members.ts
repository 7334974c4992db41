import type { Callable, Declared } from "../../model/model.js";
import { freeName, memberName } from "../text/identifiers.js";
import { ownerOf, type Owner, type Naming } from "./naming.js";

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
  owner: Owner;
  suffixed: boolean;
}

interface Side {
  /** Or a module's kind. */
  typeKey: string;
  /** All that will claim a name here. A name that needs a suffix avoids them. */
  members: (Declared & { name: string })[];
  /** Names that no member may have. */
  reserved: string[];
  inherited?: MemberNames;
}

/** Hands out the names on one side of a class, instance or static, or on a module view. */
export class MemberNames {
  private readonly members: Map<string, Member>;
  private readonly wanted: Set<string>;

  constructor(
    private readonly side: Side,
    private readonly naming: Naming,
  ) {
    this.members = new Map(side.inherited?.members);
    this.wanted = new Set(side.members.map((member) => naming.member(member)));
  }

  /** A redeclared member keeps the name that it has in the ancestor. */
  claim(
    kind: MemberKind,
    declared: Declared & { name: string },
    wanted = this.naming.member(declared),
  ): Named {
    const { name: registered, location } = declared;
    for (const member of this.members.values()) {
      if (member.registered === registered && member.kind === kind) {
        return { registered, name: member.name };
      }
    }

    const isTaken = (name: string): boolean =>
      this.members.has(name) ||
      this.side.reserved.includes(name) ||
      (name !== wanted && this.wanted.has(name)) ||
      // Awaiting a result would call its `then`.
      (name === "then" && kind === "method");
    const name = freeName(wanted, isTaken);
    const suffixed = name !== wanted;
    const who = ownerOf(kind, `${this.side.typeKey}.${registered}`, location);
    const holder = this.members.get(wanted);
    if (holder && holder.registered !== registered && !holder.suffixed) {
      this.naming.collide(memberName(wanted), holder.owner, who);
    } else if (suffixed) {
      this.naming.suffixed(who, memberName(name), memberName(wanted));
    }
    this.members.set(name, { registered, name, kind, owner: who, suffixed });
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
