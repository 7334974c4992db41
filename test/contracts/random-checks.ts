// Random functions that check their tensors, in the terms of fixtures/random-checks.h.
import fc from "fast-check";

type Code = fc.Arbitrary<string>;

const pick = (...choices: (string | number)[]): Code => fc.constantFrom(...choices.map(String));

/** A template literal whose holes are drawn at random. */
function code(strings: TemplateStringsArray, ...holes: Code[]): Code {
  return fc.tuple(...holes).map((values) => String.raw({ raw: strings }, ...values));
}

/** Draws one value and uses it in several places. */
const using = (value: Code, build: (fixed: Code) => Code): Code =>
  value.chain((drawn) => build(fc.constant(drawn)));

const tensor = pick("x", "x", "x", "y", "y", "y", "first");
const dtype = pick("kF32", "kF32", "kF16", "kI32", "kF32x4");
const rank = pick(1, 2, 2, 3);
const axis = pick(0, 0, 1, -1);
const device = pick("kDLCPU", "kDLCUDA");
const equal = pick("==", "==", "==", "==", "!=");
const size = fc.oneof(pick(2, 4, "n", "saved"), code`${tensor}.size(${axis})`);
const symbolicSize = pick("rows", "rows", "columns", -1, 2, "n - 3");

const testOf = (t: Code): Code =>
  fc.oneof(
    code`${t}.ndim() ${pick("==", "==", "<=", ">=", "!=")} ${rank}`,
    code`${t}.ndim() ${equal} ${tensor}.ndim()${pick("", "", " + 1")}`,
    code`${t}.dtype() ${equal} ${dtype}`,
    code`${t}.dtype() ${equal} ${tensor}.dtype()`,
    code`${t}.dtype().${pick("bits == 32", "code == kDLFloat", "lanes <= 4", "lanes == 1")}`,
    code`Pack(${t}.dtype()) ${equal} Pack(${fc.oneof(dtype, code`${tensor}.dtype()`)})`,
    code`IsFloat(${t}.dtype())`,
    code`${t}.device().device_type ${equal} ${device}`,
    code`${t}.device().device_type ${equal} ${tensor}.device().device_type`,
    code`Same(${t}.device(), ${tensor}.device())`,
    code`${t}.IsContiguous()`,
    code`${t}.size(${axis}) ${equal} ${size}`,
    code`${t}.size(${axis}) ${equal} ${size}`,
  );

const atom = fc.oneof(
  { weight: 8, arbitrary: testOf(tensor) },
  { weight: 1, arbitrary: pick("flag", "n > 2", "o.has_value()", "Opaque(n)") },
);

const condition = fc.oneof(
  { weight: 5, arbitrary: atom },
  { weight: 2, arbitrary: code`(${atom} ${pick("&&", "||", "||")} ${atom})` },
  { weight: 1, arbitrary: fc.oneof(code`!(${atom})`, code`(${atom} ? ${atom} : ${atom})`) },
);

const check = fc.oneof(
  code`TVM_FFI_ICHECK(${condition});`,
  code`Want(${condition});`,
  code`n += static_cast<int*>(${tensor}.data_ptr())[1];`,
  code`if (!(${condition})) Fail();`,
  code`TVM_FFI_ICHECK_EQ(${tensor}.dtype(), ${fc.oneof(dtype, code`${tensor}.dtype()`)});`,
  code`if (o.has_value()) { Want(${testOf(pick("o.value()"))}); Want(${testOf(pick("o.value()"))}); }`,
  code`WantShape(${tensor}, {${size}${fc.oneof(pick(""), code`, ${size}`)}});`,
  code`${pick("WantRank<0>", "WantRank<2>", "Kernel<int>::Check", "Kernel<float>::Check", "Kernel<short>::Check")}(${tensor});`,
  code`Expect({${symbolicSize}, ${symbolicSize}})${pick("", ".Strided()")}${pick("", ".Of(type)", ".Of<float, Half>(type)", ".Of<int>()")}${pick("", ".On(place)", ".On<kDLCUDA>(place)")}.Check(${tensor});`,
  fc.oneof(
    code`{ auto [code, bits, lanes] = ${tensor}.dtype(); Want(code == kDLFloat && bits == 32); }`,
    code`for (int i = ${pick(0, 0, 1)}; i < x.ndim(); ++i) { ${pick("", "if (flag) continue;", "try { if (flag) break; } catch (...) {}", "if (i == n) break;", "i += flag;")} Want(x.size(i) == y.size(i)); }`,
    code`n += *static_cast<volatile int*>(${tensor}.data_ptr());`,
    code`n += ${atom} ? *static_cast<int*>(${tensor}.data_ptr()) : ${pick(0, "throw 0")};`,
    code`for (TensorView t : {${tensor}, ${tensor}}) { ${pick("", "", "if (flag) break;", "t = x;")} Want(${testOf(pick("t"))}); }`,
    code`Require(${tensor}).Rank(${rank}).Dense();`,
    code`type.Allow<${pick("float", "Half, int")}>();`,
    code`rows.Bind(${size});`,
  ),
);

const change = pick(
  "x = y;",
  "[&alias = saved] { alias = 4; }();",
  "Swap(x, y);",
  "saved = 4;",
  "++n;",
  "o = Maybe(x);",
  "return;",
);

function statement(depth: number): Code {
  if (depth === 0)
    return fc.oneof({ weight: 7, arbitrary: check }, { weight: 1, arbitrary: change });
  const inner = statement(depth - 1);
  const block = fc.oneof(code`{ ${inner} }`, code`{ ${inner} ${inner} }`);
  const end = pick("break;", "break;", "return;", "");
  const compound = fc.oneof(
    code`if (${condition}) ${block}`,
    code`if (${condition}) return;`,
    code`if (${condition}) ${block} else ${block}`,
    using(
      tensor,
      (t) =>
        code`if (${t}.dtype() == ${dtype}) ${block} else if (${t}.dtype() == ${dtype}) {} else Fail();`,
    ),
    code`switch (${tensor}.ndim()) { case 1: ${block} ${end} case 2: ${end} ${pick("default: Fail();", "default: break;", "case 3: return;")} } ${pick("", "", "Fail();")}`,
    code`do { if (${condition}) ${pick("break;", "continue;")} ${inner} } while (${pick(0, 0, "--n > 2")});`,
    code`for (int i = 0; i < ${pick(2, "saved - 2")}; ++i) ${block}`,
    code`try ${block} catch (...) {}`,
    code`[&] ${block}();`,
  );
  return fc.oneof({ weight: 3, arbitrary: inner }, { weight: 2, arbitrary: compound });
}

const PROLOGUE = `auto [held, unused] = pair;
  TensorView first = held;
  int64_t saved = x.size(0);
  Symbol<int64_t> rows, columns; Symbol<DLDataType> type; Symbol<DLDevice> place;`;

export const functionBody: Code = fc
  .array(statement(2), { minLength: 1, maxLength: 3 })
  .map((statements) => [PROLOGUE, ...statements].join("\n  "));
