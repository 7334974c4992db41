// Turns an SDK's description of a reflected type into a class.
import { Binding } from "../call/binding.js";
import { passive, type Signature, signatureOf } from "../call/codec.js";
import { any } from "../call/codecs/any.js";
import { map } from "../call/codecs/containers.js";
import { handle } from "../call/codecs/handles.js";
import { none } from "../call/codecs/scalars.js";
import { string } from "../call/codecs/text.js";
import type { Call } from "../call/specialize.js";
import { native } from "../core/addon.js";
import { defineMember } from "../core/define-member.js";
import { Tag } from "../core/frame.js";
import { isObject } from "../core/guards.js";
import { handleOf } from "../core/handle-owner.js";
import type { Handle } from "../core/handle.js";
import { bindBuiltin, builtins } from "./builtins.js";
import type { SdkClasses } from "./class-registry.js";
import { object } from "./codec.js";
import type { ClassDescription, FieldDescription } from "./description.js";
import { fieldConstructor } from "./field-constructor.js";
import { lineageOf } from "./lineage.js";
import { ASYNC_METHODS, CONSTRUCT, FfiObject, SELF } from "./object.js";
import { overloaded, overloadedAsync } from "./overloads.js";
import { dataMemberCounts } from "./plain-data.js";

const INIT = "__ffi_init__";

/** The library that registers a class. */
export interface Origin {
  readonly registry: SdkClasses;
  /** Opens the library and looks something up in it, or throws that the SDK does not fit. */
  require<T>(what: string, find: () => T | undefined): T;
}

type ObjectClass = new (...args: unknown[]) => FfiObject;

const definitions = new WeakMap<object, ClassDefinition>();

export class ClassDefinition {
  /** The class, or a proxy of it that can also be called. */
  readonly exported: ObjectClass;
  readonly #class: ObjectClass;
  readonly #parent: ClassDefinition | undefined;
  /** By JS name. A child's overloads come first, and its parents' stay reachable behind them. */
  #methods: Map<string, Binding[]> | undefined;
  #construct: Call | undefined;

  constructor(
    readonly typeKey: string,
    private readonly description: ClassDescription,
    private readonly origin: Origin,
  ) {
    this.#parent = description.extends && definitions.get(description.extends);
    const Base = this.#parent ? this.#parent.#class : (FfiObject as unknown as ObjectClass);
    const Class = (this.#class = class extends Base {});
    defineMember(Class, "name", typeKey.slice(typeKey.lastIndexOf(".") + 1));
    defineMember(Class, CONSTRUCT, (args: unknown[]) =>
      (this.#construct ??= this.#bindConstructor())(...args),
    );
    // Another SDK's object of the same native type is an instance too. A user's subclass is not.
    defineMember(Class, Symbol.hasInstance, function (this: ObjectClass, value: unknown): boolean {
      if (Function.prototype[Symbol.hasInstance].call(this, value)) return true;
      const { tag } = handleOf(value);
      return definitions.has(this) && tag !== Tag.None && lineageOf(tag).includes(typeKey);
    });
    this.exported = description.call ? callable(Class, description.call as Call) : Class;
    definitions.set(this.exported, this);
    if (description.dataMembers) dataMemberCounts.set(typeKey, description.dataMembers);
    this.#defineStatics();
    origin.registry.define(typeKey, (owned) => {
      this.#defineMembers();
      return new Class(owned);
    });
  }

  #bind(name: string, signature: Signature, find: () => Handle | undefined): Binding {
    const label = name === INIT ? `new ${this.typeKey}` : `${this.typeKey}.${name}`;
    return new Binding(
      label,
      this.origin.registry,
      () => signature,
      () => this.origin.require(label, find),
    );
  }

  #bindMethod(name: string, signature: Signature): Binding {
    return this.#bind(name, signature, () => builtins.method(this.typeKey, name));
  }

  #withSelf(signature: Signature): Signature {
    const self = { name: "this", codec: object(this.typeKey) };
    return {
      ...signature,
      parameters: [self, ...signature.parameters],
      required: signature.required + 1,
      hasSelf: true,
    };
  }

  #bindConstructor(): Call {
    this.origin.require(this.typeKey, () => this.#defineMembers());
    const find = (): Handle | undefined =>
      builtins.method(this.typeKey, INIT) ?? builtins.generatedInit(this.typeKey);
    const bind = (signature: Signature): Binding =>
      this.#bind(INIT, { ...signature, result: handle }, find);
    const { constructors, fieldConstructor: fields } = this.description;
    if (constructors) return overloaded(constructors().map(bind));
    return fields ? fieldConstructor(`new ${this.typeKey}`, fields(), bind) : () => undefined;
  }

  #staticOverloads(as: string): Binding[] {
    const own = (this.description.statics ?? [])
      .filter((method) => (method.as ?? method.name) === as)
      .flatMap(({ name, signatures }) =>
        signatures().map((signature) => this.#bindMethod(name, signature)),
      );
    return this.#parent ? [...own, ...this.#parent.#staticOverloads(as)] : own;
  }

  #defineStatics(): void {
    const { statics = [], entries = [] } = this.description;
    for (const { name, as = name } of statics) {
      let bindings: Binding[] | undefined;
      let call: Call | undefined;
      const overloads = (): Binding[] => (bindings ??= this.#staticOverloads(as));
      const method: Call = (...args) => (call ??= overloaded(overloads()))(...args);
      defineMember(this.#class, as, Object.assign(method, { async: overloadedAsync(overloads) }));
    }
    let all: Map<unknown, unknown> | undefined;
    for (const { name, as = name } of entries) {
      const find = (): unknown => (all ??= this.#readEntries()).get(name);
      const get = (): unknown => this.origin.require(`${this.typeKey}.${name}`, find);
      Object.defineProperty(this.#class, as, { get, enumerable: true, configurable: true });
    }
  }

  #readEntries(): Map<unknown, unknown> {
    const { typeKey, origin } = this;
    const read = bindBuiltin("enumEntries", typeKey, origin.registry, string, map(any, any));
    return read.call(typeKey) as Map<unknown, unknown>;
  }

  /** Deferred until the first instance, which keeps a large SDK quick to import. */
  #defineMembers(): Map<string, Binding[]> {
    if (this.#methods) return this.#methods;
    const inherited = this.#parent ? this.#parent.#defineMembers() : new Map<string, Binding[]>();
    const own = new Map<string, Binding[]>();
    for (const { name, as, signature } of this.description.methods?.() ?? []) {
      own.set(as, [...(own.get(as) ?? []), this.#bindMethod(name, this.#withSelf(signature))]);
    }
    for (const [as, bindings] of own) {
      bindings.push(...(inherited.get(as) ?? []));
      const call = overloaded(bindings);
      defineMember(
        this.#class.prototype as object,
        as,
        function (this: unknown, ...args: unknown[]) {
          return call(this, ...args);
        },
      );
    }
    for (const field of this.description.fields?.() ?? []) this.#defineField(field);
    this.#methods = new Map([...inherited, ...own]);
    this.#defineAsyncMethods(this.#methods);
    const type = this.description.threadSafe && builtins.describeType(this.typeKey);
    if (type) native.markThreadSafe(type[0]);
    return this.#methods;
  }

  #defineAsyncMethods(methods: Map<string, Binding[]>): void {
    const forms = Object.create(null) as Record<string, unknown>;
    const selfOf = (receiver: unknown): unknown =>
      isObject(receiver) ? receiver[SELF] : undefined;
    for (const [as, bindings] of methods) forms[as] = overloadedAsync(() => bindings, selfOf);
    defineMember(this.#class.prototype as object, ASYNC_METHODS, forms);
  }

  #defineField({ name, as, codec, writable = false }: FieldDescription): void {
    const bind = (signature: Signature, writes: boolean): Binding =>
      this.#bind(name, this.#withSelf(passive(signature)), () =>
        builtins.fieldAccessor(this.typeKey, name, writes),
      );
    const getter = bind(signatureOf([], codec), false);
    const setter = bind(signatureOf([{ name: "value", codec }], none), true);
    Object.defineProperty(this.#class.prototype, as, {
      enumerable: true,
      configurable: true,
      get(this: unknown) {
        return getter.call(this);
      },
      set(this: unknown, value: unknown) {
        // Without a setter, sloppy code would lose the write in silence.
        if (!writable) throw new TypeError(`${getter.label} is read-only`);
        setter.call(this, value);
      },
    });
  }
}

function callable(Class: ObjectClass, call: Call): ObjectClass {
  const proxy = new Proxy(Class, { apply: (_class, _this, args: unknown[]) => call(...args) });
  defineMember(Class, "async", Reflect.get(call, "async"));
  defineMember(Class.prototype as object, "constructor", proxy);
  return proxy;
}
