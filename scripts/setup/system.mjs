import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ask, attempt, NeedsUser, ROOT, SetupError, works } from "./shell.mjs";

/**
 * @typedef {object} Program
 * @property {string} name
 * @property {() => boolean} isPresent
 * @property {string[][]} debian Sets of packages, each of which would do, the best first.
 * @property {string[]} conda
 */

const CONDA_PREFIX = join(ROOT, ".tools", "conda");

/** Programs from conda-forge come after the machine's own. */
export function extendPath() {
  process.env["PATH"] += delimiter + join(CONDA_PREFIX, "bin");
}

/**
 * Installs what is missing: from Debian as root, else from conda-forge into .tools/.
 * @param {Program[]} programs
 */
export function ensurePrograms(programs) {
  const stillMissing = () => programs.filter((program) => !program.isPresent());
  let missing = stillMissing();
  for (const install of [fromDebian, fromConda]) {
    if (missing.length === 0) return;
    install(missing);
    missing = stillMissing();
  }
  if (missing.length === 0) return;
  const command = works("apt-get")
    ? `sudo apt-get install ${missing.flatMap(debianPackages).join(" ")}`
    : ["micromamba", ...condaArguments(missing)].join(" ");
  throw new NeedsUser(missing.map(({ name }) => name).join(", "), command);
}

/** @param {Program[]} programs */
function fromDebian(programs) {
  if (process.getuid?.() !== 0 || !works("apt-get")) return;
  const apt = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"];
  attempt([...apt, "update"]);
  const packages = programs.flatMap(debianPackages);
  attempt([...apt, "install", "-y", "--no-install-recommends", ...packages], {
    DEBIAN_FRONTEND: "noninteractive",
  });
}

/** @param {Program} program */
function debianPackages({ debian }) {
  const known = debian.find((set) => set.every((name) => ask(["apt-cache", "show", name])));
  return known ?? debian[0] ?? [];
}

/** @param {Program[]} programs */
function fromConda(programs) {
  const client = condaClient();
  if (client) attempt([client, ...condaArguments(programs)]);
}

/** @param {Program[]} programs */
function condaArguments(programs) {
  const verb = existsSync(join(CONDA_PREFIX, "conda-meta")) ? "install" : "create";
  const packages = programs.flatMap(({ conda }) => conda);
  return [verb, ...condaOptions(CONDA_PREFIX), ...packages];
}

function condaClient() {
  return ["micromamba", "mamba", "conda"].find(works);
}

/** @param {string} prefix */
function condaOptions(prefix) {
  return ["-qy", "-p", prefix, "--override-channels", "-c", "conda-forge"];
}

/**
 * A conda environment of its own under .tools/, for programs that must stay off the PATH.
 * @param {string} name
 * @param {string[]} packages Pinned, with any flags for the client.
 */
export function condaEnvironment(name, packages) {
  const prefix = join(ROOT, ".tools", name);
  // An environment cannot be renamed into place, so a file records that it is complete.
  const record = join(prefix, "packages.txt");
  const wanted = packages.join("\n");
  if (existsSync(record) && readFileSync(record, "utf8") === wanted) return prefix;
  const client = condaClient();
  if (!client) {
    throw new SetupError(
      `This command fills .tools/${name} from conda-forge. ` +
        "Put micromamba, mamba or conda on the PATH, then try again.",
    );
  }
  rmSync(prefix, { recursive: true, force: true });
  const args = ["create", ...condaOptions(prefix), ...packages];
  if (!attempt([client, ...args])) throw new NeedsUser(name, [client, ...args].join(" "));
  writeFileSync(record, wanted);
  return prefix;
}
