import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../support/folders.js";
import { PROJECT_ROOT } from "../support/paths.js";
import { runOrThrow } from "../support/processes.js";

/** A user's environment: none of what `npm run` and set-up give to this process. */
export const USER_ENVIRONMENT = {
  ...Object.fromEntries(
    Object.keys(process.env)
      .filter((name) =>
        /^(FFI_GEN_|VIRTUAL_ENV|CONDA_PREFIX|NODE_ENV|VITEST|INIT_CWD|npm_(package|lifecycle|config_(local_prefix|user_agent)))/.test(
          name,
        ),
      )
      .map((name) => [name, undefined]),
  ),
  PATH: process.env["PATH"]!.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
  FFI_GEN_TVM_FFI_DIR: undefined,
};

/** A repository of the working tree as it stands, without anything that git ignores. */
export async function freshClone() {
  const cwd = temporaryFolder();
  const listed = await runOrThrow("git", ["ls-files", "-zco", "--exclude-standard"], {
    cwd: PROJECT_ROOT,
  });
  for (const name of listed.split("\0").filter(Boolean)) {
    if (existsSync(join(PROJECT_ROOT, name))) cpSync(join(PROJECT_ROOT, name), join(cwd, name));
  }
  const commit =
    "git init -q && git add -A && git -c user.name=test -c user.email=test@localhost commit -qm test";
  await runOrThrow("sh", ["-c", commit], { cwd });
  return cwd;
}
