// Relax prints the type of each parameter and result that it checks at run time:
//   ErrorContext(fn=forward, loc=param[0], param=x, annotation=R.Tensor((n, 16), dtype="float32"))
import {
  ANY,
  itemsOf,
  readDType,
  readScalar,
  readShape,
  shapeContract,
  tensor,
  tuple,
  type Typed,
  unreadable,
} from "../kernels/notation.js";

/** The annotation's text, if the function checks that place: a parameter's index, or its result. */
export function findAnnotation(
  strings: string[],
  name: string,
  place: number | "return",
): string | undefined {
  const prefix = `ErrorContext(fn=${name}, loc=${place === "return" ? place : `param[${place}]`}, `;
  const context = strings.find((each) => each.startsWith(prefix));
  if (context === undefined) return undefined;
  return /, annotation=(.+)\) $/s.exec(context)?.[1] ?? unreadable("the annotation", context);
}

export function readAnnotation(text: string): Typed {
  const [, head = "", rest = ""] = /^[RT]\.(\w+)(\(.*)?$/s.exec(text) ?? [];
  const items = rest === "" ? [] : (itemsOf(rest, "(") ?? unreadable("the type", text));
  switch (head) {
    case "Tensor":
      return readTensor(items);
    case "Tuple":
      return tuple(items.map(readAnnotation));
    case "Shape":
      return { type: { kind: "shape" } };
    case "Object":
    case "Any":
    case "Callable":
      return ANY;
    default: {
      // Earlier releases print a scalar as R.Prim("int32").
      const scalar = head === "Prim" ? /^"(\w+)"$/.exec(items[0] ?? "")?.[1] : head;
      return readScalar(scalar ?? "") ?? unreadable("the type", text);
    }
  }
}

function readTensor(items: string[]): Typed {
  const contract = {};
  for (const item of items) {
    const extents = itemsOf(item, "(");
    const [, dtype, rank] = /^dtype="(\w+)"$|^ndim=(\d{1,3})$/.exec(item) ?? [];
    if (extents) Object.assign(contract, readShape(extents));
    else if (dtype) Object.assign(contract, dtype !== "void" && { dtypes: [readDType(dtype)] });
    else if (rank) Object.assign(contract, shapeContract(Array<undefined>(Number(rank))));
    else if (!item.startsWith("vdevice=")) unreadable("the tensor's", item);
  }
  return tensor(contract, false);
}
