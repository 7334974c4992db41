export { Clang, openClang, ParseFailure, type ParseOptions } from "./clang.js";
export { Cursor } from "./cursor.js";
export { TranslationUnit } from "./translation-unit.js";
export type { ByteRange, ClangDiagnostic, Inclusion, Position, Token } from "./translation-unit.js";
export { Type } from "./type.js";
