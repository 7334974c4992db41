// `node --import @ffi-gen/cli/register` lets a program import C++ and CUDA sources.
import { register } from "node:module";

register("./hooks.js", import.meta.url);
