// Lists the assertions of a script that it still waited for when Node ran out of work. It writes
// `PID.unreached`, with a line of JSON for each.
"use strict";
const fs = require("fs");
const inspector = require("inspector");
const path = require("path");
const { pathToFileURL } = require("url");

const ASSERTION = /\b(?:assert[\w.]*|expect|\w*[eE]qual)\(|\bif\s*\((?=[^]{0,200}?\b(?:throw|process\.exit))/g;
// Code that goes on after an `await` begins otherwise than a branch that was not taken.
const BRANCH = /^(?:\s*(?:[{?:]|&&|\|\||else\b|catch\b)|\w)/;
// What stands before a function that runs only after a failure.
const ON_ERROR = /(?:\.catch\(|\.(?:on|once)\(\s*["'](?:error|uncaughtException|unhandledRejection)["'],)\s*$/;

function closingBracket(text, start) {
  let depth = 0;
  for (let offset = start; offset < text.length; offset++) {
    if (text[offset] === "(") depth++;
    if (text[offset] === ")" && --depth === 0) return offset;
  }
  return start;
}

function isLeftWaiting(text, functions, offset) {
  const around = [];
  for (const { ranges } of functions) {
    for (const range of ranges) {
      if (range.count === 0 && range.startOffset <= offset && offset < range.endOffset) {
        around.push({ ...range, isFunction: range === ranges[0] });
      }
    }
  }
  const [outermost] = around.sort((a, b) => a.startOffset - b.startOffset);
  if (!outermost) return false;
  const code = text.slice(outermost.startOffset, outermost.endOffset);
  if (!outermost.isFunction) return !BRANCH.test(code);
  if (ON_ERROR.test(text.slice(Math.max(0, outermost.startOffset - 40), outermost.startOffset))) return false;
  // A function with a name may serve only a branch, unless the script hands it to other code.
  const name = /^(?:async\s+)?function\s+(\w+)/.exec(code)?.[1];
  return !name || !new RegExp(`(?<!function\\s+)\\b${name}\\(`).test(text);
}

function unreachedLines(text, functions) {
  const lines = [];
  for (const found of text.matchAll(ASSERTION)) {
    if (isLeftWaiting(text, functions, closingBracket(text, found.index))) {
      lines.push(text.slice(0, found.index).split("\n").length);
    }
  }
  return lines;
}

module.exports = function watch(script, folder) {
  const text = fs.readFileSync(script, "utf8");
  const session = new inspector.Session();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  let isIdle = false;
  process.on("beforeExit", () => {
    isIdle = true;
  });
  process.on("exit", () => {
    session.post("Profiler.takePreciseCoverage", (_, coverage) => {
      const own = coverage?.result.find(({ url }) => [script, pathToFileURL(script).href].includes(url));
      if (!own || !isIdle) return;
      const rows = unreachedLines(text, own.functions).map((line) => `${JSON.stringify([script, line])}\n`);
      try {
        fs.writeFileSync(path.join(folder, `${process.pid}.unreached`), rows.join(""));
      } catch {
        // A sandbox may hide the folder, and the script must run all the same.
      }
    });
  });
};
