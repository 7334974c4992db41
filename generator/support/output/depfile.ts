/** A rule in the syntax that Make, Ninja and CMake read, as `gcc -MD` writes it. */
export function formatDepfile(target: string, dependencies: string[]): string {
  const names = [...new Set(dependencies)].sort().map((path) => ` \\\n  ${escape(path)}`);
  return `${escape(target)}:${names.join("")}\n`;
}

/** The dependencies in the first rule of a compiler's depfile. */
export function parseDepfile(text: string): string[] {
  const [rule = ""] = text.replace(/\\\r?\n/g, " ").split("\n");
  const words = rule.slice(rule.search(/:(\s|$)/) + 1).match(/(?:\\[ #]|\S)+/g) ?? [];
  return words.map((word) => word.replace(/\\([ #])/g, "$1").replaceAll("$$", "$"));
}

function escape(path: string): string {
  return path.replace(/[ #]/g, "\\$&").replaceAll("$", "$$$$");
}
