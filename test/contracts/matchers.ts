import type { Matchers } from "../../generator/model/matcher.js";

/** Describes the classes of fixtures/matcher.h. */
export const MATCHERS: Matchers = {
  "demo::Expect": {
    methods: {
      Expect: "shape",
      Of: "dtype",
      On: "device",
      Strided: "strides",
      Check: "verify",
    },
    contiguous: true,
    dtypes: { "demo::Half": "float16" },
    symbols: {
      classes: ["demo::Symbol"],
      methods: { Get: "get", Bind: "set", Allow: "options" },
    },
  },
  "demo::Require": {
    methods: { Require: "tensor", Rank: "rank", Type: "dtype", Dense: "contiguous" },
  },
};
