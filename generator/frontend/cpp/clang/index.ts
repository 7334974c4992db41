export { Clang, openClang, ParseFailure, type ParseOptions } from "./clang.js";
export { Cursor } from "./cursor.js";
export { locationOf, type ByteRange, type Position } from "./position.js";
export { TranslationUnit } from "./translation-unit.js";
export type { ClangDiagnostic, Token } from "./translation-unit.js";
export { Type } from "./type.js";
