const AT_FDCWD = -100;
const RENAME_EXCHANGE = 2;

/** Makes two paths trade places in one step, and says whether the file system could. */
export type Exchange = (a: string, b: string) => boolean;

/** Node has no such call, but Linux does. */
export async function loadExchange(): Promise<Exchange | undefined> {
  try {
    const { default: koffi } = await import("koffi");
    const renameat2 = koffi
      .load("libc.so.6")
      .func("int renameat2(int, const char*, int, const char*, unsigned int)");
    return (a, b) => renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) === 0;
  } catch {
    return undefined;
  }
}
