/** Sets a property as a class sets a method, whatever getter or read-only value stood there. */
export function defineMember(owner: object, name: PropertyKey, value: unknown): void {
  Object.defineProperty(owner, name, { value, writable: true, configurable: true });
}
