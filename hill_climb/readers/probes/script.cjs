// The probe for a project's own Node script: what ended it, and which file printed what. It writes
// the report that hill_climb_script.py describes.
"use strict";
const fs = require("fs");
const path = require("path");

const MAX_FRAMES = 20;
const MAX_WRITES = 4000;
const MAX_WRITE = 4096;

function isProjectFile(file) {
  if (!path.isAbsolute(file) || file.split(path.sep).includes("node_modules")) return false;
  return fs.existsSync(file) && fs.statSync(file).isFile();
}

function mainScript() {
  try {
    return require.resolve(process.argv[1]);
  } catch {
    return "";
  }
}

// The files of the calls that led to a function, nearest first.
function callersOf(callee) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const trace = {};
  Error.prepareStackTrace = (_, frames) => frames;
  Error.stackTraceLimit = MAX_FRAMES;
  Error.captureStackTrace(trace, callee);
  const frames = trace.stack || [];
  Error.prepareStackTrace = prepareStackTrace;
  Error.stackTraceLimit = stackTraceLimit;
  return frames.map((frame) => pathOf(frame.getFileName() || ""));
}

function pathOf(file) {
  if (file.startsWith("file:")) return require("url").fileURLToPath(file);
  return file;
}

// Returns what each file writes to the two streams. A stream is opened only when it is asked for.
function watchStreams(cwd) {
  const printed = new Map();
  const known = new Map();
  const isAuthor = (file) => {
    if (!known.has(file)) known.set(file, isProjectFile(file));
    return known.get(file);
  };
  const note = (name, chunk, callers) => {
    const file = callers.find(isAuthor);
    const author = file ? path.relative(cwd, file) : "library";
    if (!printed.has(author)) printed.set(author, { stdout: [], stderr: [] });
    const writes = printed.get(author)[name];
    writes.push((typeof chunk === "string" ? chunk : Buffer.from(chunk).toString()).slice(-MAX_WRITE));
    if (writes.length > 2 * MAX_WRITES) writes.splice(0, MAX_WRITES, "\0\n"); // marks the cut
  };
  for (const name of ["stdout", "stderr"]) {
    const property = Object.getOwnPropertyDescriptor(process, name);
    const get = () => {
      Object.defineProperty(process, name, property);
      const stream = process[name];
      const { write } = stream;
      stream.write = function watchedWrite(chunk, ...rest) {
        const result = write.call(this, chunk, ...rest);
        note(name, chunk, callersOf(watchedWrite));
        return result;
      };
      return stream;
    };
    Object.defineProperty(process, name, { ...property, get });
  }
  return printed;
}

function watch(script, folder) {
  const cwd = process.cwd();
  const name = path.relative(cwd, script);
  const checksum = require("crypto").createHash("sha1").update(fs.readFileSync(script)).digest("hex");
  const exit = process.exit;
  let endedBy = name;
  let hasEnded = false;
  const printed = fs.existsSync(path.join(folder, "authors")) ? watchStreams(cwd) : new Map();

  process.exit = function watchedExit(...status) {
    if (!hasEnded) {
      const [caller = ""] = callersOf(watchedExit);
      endedBy = isProjectFile(caller) ? path.relative(cwd, caller) : "library";
    }
    if (hasEnded) finish(); // no later handler will run
    return exit.apply(process, status);
  };
  const finish = () => {
    const report = path.join(folder, `node-${process.pid}`);
    try {
      [...printed.values()].forEach((streams, number) => {
        fs.writeFileSync(`${report}.${number}.stdout`, streams.stdout.join(""));
        fs.writeFileSync(`${report}.${number}.stderr`, streams.stderr.join(""));
      });
      fs.writeFileSync(`${report}.ending`, [name, checksum, endedBy, cwd, ...printed.keys()].join("\0"));
    } catch {
      // A sandbox may hide the folder, and the script must run all the same.
    }
  };
  // The project's own exit handlers may print, so the report waits for them.
  const { emit } = process;
  process.emit = function watchedEmit(event, ...details) {
    if (event === "exit") hasEnded = true;
    try {
      return emit.call(this, event, ...details);
    } finally {
      if (event === "exit") finish();
    }
  };
}

// A script that another one starts is that one's affair.
const folder = process.env.HILL_CLIMB_NODE_SCRIPTS;
if (folder && !process.env.HILL_CLIMB_IN_SCRIPT) {
  const script = mainScript();
  const isInstalled = path.relative(process.cwd(), script).startsWith("..");
  if (isProjectFile(script) && !isInstalled) {
    delete process.env.HILL_CLIMB_NODE_SCRIPTS;
    watch(script, folder);
    const unreached = process.env.HILL_CLIMB_NODE_UNREACHED;
    if (unreached) require("./unreached.cjs")(script, unreached);
  }
}
