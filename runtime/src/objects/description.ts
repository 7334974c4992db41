// What an SDK says about a reflected class. `name` is the registered name and `as` the JS one.
import type { Codec, Signature } from "../call/codec.js";

export interface FieldDescription {
  readonly name: string;
  readonly as: string;
  readonly codec: Codec;
  readonly writable?: boolean;
  /** In a constructor: it has a default. */
  readonly optional?: boolean;
}

export interface MethodDescription {
  readonly name: string;
  readonly as: string;
  readonly signature: Signature;
}

export interface FieldConstructor {
  readonly positional?: readonly FieldDescription[];
  readonly keyword?: readonly FieldDescription[];
}

export interface ClassDescription {
  readonly extends?: object;
  /** A global function of the class's name, which runs when the class is called without `new`. */
  readonly call?: object;
  /** Asynchronous calls may share its instances. This does not pass to subclasses. */
  readonly threadSafe?: boolean;
  /** How many data members the C++ class and its bases have, reflected or not. */
  readonly dataMembers?: number;
  readonly constructors?: () => readonly Signature[];
  readonly fieldConstructor?: () => FieldConstructor;
  readonly fields?: () => readonly FieldDescription[];
  readonly methods?: () => readonly MethodDescription[];
  readonly statics?: readonly {
    readonly name: string;
    readonly as?: string;
    readonly signatures: () => readonly Signature[];
  }[];
  /** The entries of a reflected enum. */
  readonly entries?: readonly { readonly name: string; readonly as?: string }[];
}
