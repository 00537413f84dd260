// The output is committed and CI compares it, so nothing here may depend on the time or the machine.
import { build } from "esbuild";

await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: { loader: "src/loader.ts", editor: "src/main.tsx" },
  outdir: "../designer/widget/static",
  bundle: true,
  format: "esm",
  target: "es2022",
  minify: true,
  legalComments: "eof",
  logLevel: "warning",
});
