const STATUS_BY_WAY = {
  naturally: 5,
  "process.exit": 7,
  "exit-in-callback": 7,
  "uncaught-error": 1,
};
const STATES = [
  "live-objects",
  "kept-by-native",
  "calls-in-flight",
  "callbacks-in-flight",
  "thread-calling-back",
  "endless-call",
  "endless-call-begun-at-exit",
  "busy-worker",
  "ended-worker",
];

/** The cases of fixtures/exit-in-state.mjs. A pending call rightly keeps a process from ending by itself. */
export const EXIT_CASES = STATES.flatMap((state) =>
  Object.entries(STATUS_BY_WAY).map(([way, status]) => ({ state, way, status })),
).filter(({ state, way }) => !(state === "endless-call" && way === "naturally"));
