/** The value as a 64-bit address, if it is one. */
export function addressOf(value: unknown): bigint | undefined {
  const address = Number.isSafeInteger(value) ? BigInt(value as number) : value;
  return typeof address === "bigint" && address === BigInt.asUintN(64, address)
    ? address
    : undefined;
}
