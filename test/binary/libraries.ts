import { fileURLToPath } from "node:url";
import { compileFixture } from "../support/compile.js";
import { tvmFfiMentions } from "../support/paths.js";

export const SHOP_SOURCE = fileURLToPath(new URL("fixtures/shop.cc", import.meta.url));
const ODD_SOURCE = fileURLToPath(new URL("fixtures/odd.cc", import.meta.url));

export function shopLibrary(): string {
  return compileFixture(SHOP_SOURCE);
}

export function oddLibrary(variant: string): string {
  return compileFixture(ODD_SOURCE, { flags: [`-D${variant}`] });
}

/** Older releases record only the first overload of a name. */
export const RECORDS_OVERLOADS = tvmFfiMentions("reflection/overload.h", "RegisteredMethod");
