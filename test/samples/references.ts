// What the samples compute, written as plainly as possible, in float64.
const sum = (length, term) => Array.from({ length }, (_, i) => term(i)).reduce((a, b) => a + b, 0);

export function rmsnormReference(input, weight, epsilon) {
  const width = weight.length;
  const roots = Array.from({ length: input.length / width }, (_, row) =>
    Math.sqrt(sum(width, (i) => input[row * width + i] ** 2) / width + epsilon),
  );
  return input.map((value, i) => (value / roots[Math.floor(i / width)]) * weight[i % width]);
}

/** `tables` lists each sequence's pages. */
export function attentionReference({ query, keys, values, tables, lengths }, sizes) {
  const { heads, kvHeads, headSize, pageSize } = sizes;
  return lengths.flatMap((length, sequence) =>
    Array.from({ length: heads }, (_, head) => {
      const q = query.subarray((sequence * heads + head) * headSize);
      const starts = Array.from({ length }, (_, token) => {
        const page = tables[sequence][Math.floor(token / pageSize)];
        const kvHead = Math.floor((head * kvHeads) / heads);
        return ((page * kvHeads + kvHead) * pageSize + (token % pageSize)) * headSize;
      });
      const weights = starts.map((start) =>
        Math.exp(sum(headSize, (i) => q[i] * keys[start + i]) / Math.sqrt(headSize)),
      );
      const total = sum(length, (token) => weights[token]);
      return Array.from({ length: headSize }, (_, i) =>
        sum(length, (token) => (weights[token] / total) * values[starts[token] + i]),
      );
    }).flat(),
  );
}

/** `history` has the gradients of each step. */
export function adamReference(weights, history, rate) {
  return weights.map((weight, i) => {
    let [mean, square] = [0, 0];
    history.forEach((gradients, index) => {
      mean = 0.9 * mean + 0.1 * gradients[i];
      square = 0.999 * square + 0.001 * gradients[i] ** 2;
      const spread = Math.sqrt(square / (1 - 0.999 ** (index + 1)));
      weight -= (rate * mean) / (1 - 0.9 ** (index + 1)) / (spread + 1e-8);
    });
    return weight;
  });
}
