import { CONTENTS, contentsOf, disposed, SNAPSHOT } from "../core/contents.js";
import type { Device } from "../core/device.js";
import type { Handle } from "../core/handle.js";

export let handleOfResource: (resource: DeviceResource) => Handle;

/** An event or a graph. It has no value to show, and is deeply equal only to itself. */
export abstract class DeviceResource {
  readonly #kind: string;
  readonly #handle: Handle;
  readonly #device: Device;
  /** @internal */
  readonly [CONTENTS] = contentsOf(this);

  protected constructor(kind: string, handle: Handle, device: Device) {
    this.#kind = kind;
    this.#handle = handle;
    this.#device = device;
  }

  static {
    handleOfResource = (resource) => resource.#handle;
  }

  get device(): Device {
    return this.#device;
  }

  /** Work that is already queued still runs. */
  dispose(): void {
    this.#handle.release();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toString(): string {
    return `${this.#kind}(${this.#handle.isReleased ? "disposed" : `device=${this.#device}`})`;
  }

  toJSON(): string {
    return this.toString();
  }

  /** @internal */
  [SNAPSHOT](): unknown {
    return this.#handle.isReleased ? disposed() : this.#handle.address;
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}
