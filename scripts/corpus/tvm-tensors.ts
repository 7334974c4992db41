import { join } from "node:path";
import { lintSources } from "../../generator/commands/lint/index.js";
import type { Bindings, Parameter } from "../../generator/model/model.js";
import { readSources, type ReadOptions } from "../../generator/frontend/cpp/parse/index.js";
import { describeErrors, type Outcome } from "./table.js";
import { tvmFlags } from "./tvm.js";

const KERNELS = "src/runtime/extra/contrib/vllm/attention_kernels.cu";
const IR_NODE = "src/te/tensor.cc";

const ATTENTION = "tvm.contrib.vllm.single_query_cached_kv_attention";
const COMMON =
  "query key_cache value_cache block_tables context_lens block_size max_context_len_tensor";
/** The parameters as the source names them. All are tensors but `block_size`. */
const PARAMETERS = {
  [ATTENTION]: `${COMMON} exp_sums max_logits tmp_out out`,
  [`${ATTENTION}_v1`]: `${COMMON} out`,
  [`${ATTENTION}_v2`]: `${COMMON} exp_sums max_logits tmp_out out`,
};

/** Targets: a bare `Tensor` is a tensor in one file and an IR node in another; lint finds a bug. */
export async function checkTvmTensors(
  options: Partial<ReadOptions>,
  root: string | undefined,
): Promise<Outcome> {
  if (root === undefined) {
    const note = `NOT RUN: the wheel has neither ${KERNELS} nor ${IR_NODE}. Give --tvm-sources.`;
    return { counts: [], notes: [note], misses: [] };
  }
  const reading = { ...tvmFlags(root), ...options };
  const kernels = await readSources([join(root, KERNELS)], reading);
  const irNode = await readSources([join(root, IR_NODE)], reading);
  const lint = await lintSources([join(root, KERNELS)], { ...reading, fix: false });

  const claims = new Map<string, boolean>();
  for (const [name, expected] of Object.entries(PARAMETERS)) {
    const parameters = parametersOf(kernels.bindings, name);
    claims.set(
      `${name} has its parameter names, and each Tensor is a tensor`,
      parameters.map((each) => each.name).join(" ") === expected &&
        parameters.every(
          (each) => each.type.kind === (each.name === "block_size" ? "int" : "tensor"),
        ),
    );
  }
  const type = parametersOf(irNode.bindings, "te.TensorHash")[0]?.type;
  claims.set(
    `Tensor is the class te.Tensor in ${IR_NODE}`,
    type?.kind === "object" && type.typeKey === "te.Tensor",
  );
  claims.set(
    `lint finds the null stream in ${KERNELS}`,
    lint.diagnostics.some(({ code }) => code === "default-stream"),
  );

  const stated = (holds: boolean): string[] =>
    [...claims].filter(([, held]) => held === holds).map(([claim]) => claim);
  return {
    counts: [],
    notes: stated(true),
    misses: [
      ...describeErrors([...kernels.diagnostics, ...irNode.diagnostics]),
      ...stated(false).map((claim) => `not true: ${claim}`),
    ],
  };
}

function parametersOf({ functions }: Bindings, name: string): Parameter[] {
  const signature = functions.find((each) => each.name === name)?.signature;
  return typeof signature === "object" ? signature.parameters : [];
}
