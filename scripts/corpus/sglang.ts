import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { readEachSource, type ReadOptions } from "../../generator/frontend/cpp/parse/index.js";
import type { Matchers } from "../../generator/model/matcher.js";
import { describeContracts, hasContract } from "./contracts.js";
import { CORPUS_FOLDER, getRelease, type Release } from "./releases.js";
import { describeErrors, type Outcome } from "./table.js";

const SGLANG: Release = { name: "sglang", version: "1.0.1", sources: "sglang/kernels/jit" };
const LISTING = join(CORPUS_FOLDER, "sglang-contracts.txt");

/** docs/tensor-contracts.md shows this description. */
const MATCHERS: Matchers = {
  "sglang::host::TensorMatcher": {
    methods: {
      TensorMatcher: "shape",
      with_dtype: "dtype",
      with_device: "device",
      with_strides: "strides",
      ensure_alignment: "other",
      verify: "verify",
    },
    contiguous: true,
    dtypes: { __half: "float16", __nv_bfloat16: "bfloat16", __nv_fp8_e4m3: "float8_e4m3fn" },
    symbols: {
      classes: ["Size", "DType", "Device"].map((kind) => `sglang::host::Symbolic${kind}`),
      methods: { unwrap: "get", set_value: "set", verify: "set", set_options: "options" },
    },
  },
};

const members = (owner: string, names: string): string[] =>
  names.split(" ").map((name) => `${owner}::${name}`);

/**
 * The sample: each entry point that takes a tensor, in each header of csrc/elementwise. sglang
 * chooses template arguments at run time, in Python, so these are one valid choice.
 */
const ENTRY_POINTS: Record<string, string[]> = {
  activation: members(
    "ActivationKernel<bf16_t, true, false>",
    "run_activation run_activation_with_rounding run_activation_with_rounding_input_inplace " +
      "build_silu_rounding_table run_silu_and_mul_rounded_table_out " +
      "run_silu_and_mul_rounded_table_input_inplace run_activation_filtered " +
      "run_activation_sorted_filtered run_unary_activation",
  ),
  add3: ["Add3Kernel<true>::launch"],
  add_constant: ["add_constant<1>"],
  adler32_checksum: ["Adler32StridedKernel::run", "Adler32ReduceKernel::run"],
  bias_gelu: ["bias_gelu_tanh<bf16_t, true>"],
  clamp_position: ["ClampPosition<int64_t>::run"],
  concat_mla: ["ConcatMlaKKernel::run", "ConcatMlaAbsorbQKernel<true>::run"],
  fast_topk: ["FastTopKKernel<2048, true>::run"],
  fused_eh_norm: ["FusedEHNormKernel<4096, true, bf16_t>::run"],
  fused_metadata_copy: [
    "FusedMetadataCopyKernel<0, true, true>::run",
    "FusedMetadataCopyMultiKernel<true, true>::run",
  ],
  fused_qknorm_rope: ["fused_qk_norm_rope"],
  grouped_gemma_rmsnorm: ["GroupedGemmaRMSNormKernel<1024, true, bf16_t>::run"],
  hc_combine: [
    "HcCombineKernel<4, 4096, true, bf16_t>::run",
    "HcCombineSplitKernel<4, 4096, true, bf16_t>::run",
  ],
  hc_combine_decode: [...members("HcCombineDecode", "gate apply"), "HcCombineNormDecode<4>::run"],
  kvcache: ["StoreKVCacheKernel<256, 256, 32, true>::run"],
  pos_enc: ["RotaryEmbeddingKernel::run", "BF16RopeScaleStoreKernel::run"],
  qknorm: ["QKNormKernelWarp<128, true, fp16_t>::run", "QKNormKernelCTA<512, true, fp16_t>::run"],
  rmsnorm: ["RMSNormKernel<bf16_t, 4096, RMSNormMode::PLAIN, false, true, 16, 128, 1>::run"],
  rope: members("FusedRopeKernel<true, 128, true, bf16_t>", "run run_fused"),
  sam_rel_pos_bias: ["sam_rel_pos_bias<true>"],
  set_mla_kv_buffer: ["SetMlaKVBufferKernel<1024, 128, true>::run"],
  set_mla_kv_concat_q: [
    "SetMlaKVConcatQKernel<1024, 128, true>::run",
    "SetMlaKVConcatQFp8Kernel<true>::run",
  ],
  small_field_copy: members("SmallFieldCopy", "run_host_desc run_host_desc_vec"),
  wan_norm_silu_post: ["wan_norm_silu_post<bf16_t, bf16_t, true, false>"],
  window_unpartition_add: ["window_unpartition_add<1024, true>"],
};

const DEFINES = ["SGL_CUDA_ARCH=900", "JIT_HEAD_DIM=128", "JIT_INTERLEAVE=0", "JIT_YARN=0"];

/** Target: 70% of the sample gain a contract. All go into a listing, to be read against the sources. */
export async function checkSglang(options: Partial<ReadOptions>): Promise<Outcome> {
  const root = getRelease(SGLANG);
  const headers = join(root, "csrc", "elementwise");
  const folder = join(CORPUS_FOLDER, "sglang-exports");
  mkdirSync(folder, { recursive: true });
  const files = readdirSync(headers).map((header) => {
    const name = basename(header, ".cuh");
    const entryPoints = ENTRY_POINTS[name];
    if (!entryPoints) throw new Error(`the sample does not list ${header}`);
    const file = join(folder, `${name}.cu`);
    writeFileSync(file, exportsOf(join(headers, header), entryPoints));
    return file;
  });
  const results = await readEachSource(files, {
    includeDirectories: [join(root, "include")],
    defines: DEFINES,
    flags: ["-std=c++20"],
    matchers: MATCHERS,
    ...options,
  });

  const exports = [...results.values()].flatMap(({ bindings }) => bindings.functions);
  writeFileSync(LISTING, exports.map((each) => describeContracts(each, headers)).join(""));
  const total = Object.values(ENTRY_POINTS).flat().length;
  const gained = exports.filter(hasContract).length;
  const figure = `${gained} of the ${total} exports of csrc/elementwise gain a contract`;
  return {
    counts: [],
    notes: [
      `${figure}. They are listed in ${relative(".", LISTING)}.`,
      ...[...results.values()].flatMap(({ diagnostics }) => describeErrors(diagnostics)),
    ],
    misses: gained >= 0.7 * total ? [] : [`only ${figure}`],
  };
}

/** sglang's loader writes such a file for each module that it compiles. */
function exportsOf(header: string, entryPoints: string[]): string {
  const includes = ["container/tensor", "dtype", "extra/c_env_api", "function"];
  return [
    ...includes.map((name) => `#include <tvm/ffi/${name}.h>`),
    `#include "${header}"`,
    "namespace sglang {",
    ...entryPoints.map((entryPoint) => {
      const name = entryPoint.replace(/<.*>/, "").replace("::", "_");
      return `TVM_FFI_DLL_EXPORT_TYPED_FUNC(${name}, (${entryPoint}));`;
    }),
    "}\n",
  ].join("\n");
}
