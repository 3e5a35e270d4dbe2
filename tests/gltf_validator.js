// Prints, as a JSON list, the errors that the Khronos validator finds in the GLB named on the command line.
const { readFileSync } = require("node:fs");
const { validateBytes } = require("gltf-validator");

const ERROR = 0;

validateBytes(new Uint8Array(readFileSync(process.argv[2])), { maxIssues: 0 })
  .then((report) => report.issues.messages.filter((issue) => issue.severity === ERROR))
  .then((errors) => errors.map((error) => `${error.code} at ${error.pointer ?? error.offset}: ${error.message}`))
  .catch((refusal) => [String(refusal)])
  .then((errors) => console.log(JSON.stringify(errors)));
