export { applyConfig } from "./index.js";
