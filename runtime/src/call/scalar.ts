import { inspect } from "node:util";
import type { DeviceLike } from "../core/device.js";
import type { DTypeLike } from "../core/dtype.js";

/**
 * A value for an `Any` whose C++ type JavaScript cannot show: there, `2` is an integer and
 * `"float32"` a string.
 */
export class Scalar {
  private constructor(
    readonly kind: "float64" | "dtype" | "device" | "pointer",
    readonly value: unknown,
  ) {}

  static float(value: number): Scalar {
    return new Scalar("float64", value);
  }

  static dtype(value: DTypeLike): Scalar {
    return new Scalar("dtype", value);
  }

  static device(value: DeviceLike): Scalar {
    return new Scalar("device", value);
  }

  static pointer(address: bigint): Scalar {
    return new Scalar("pointer", address);
  }

  toString(): string {
    return `Scalar(${this.kind} ${inspect(this.value)})`;
  }
}
