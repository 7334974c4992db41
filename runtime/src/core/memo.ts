/** Remembers each answer but undefined. */
export function memo<K, V>(make: (key: K) => V): (key: K) => V {
  const made = new Map<K, V>();
  return (key) => {
    let value = made.get(key);
    if (value === undefined && (value = make(key)) !== undefined) made.set(key, value);
    return value as V;
  };
}
