const causeBoxes = [...document.querySelectorAll(".choose-cause")];
const testBoxes = [...document.querySelectorAll(".choose-test")];
const COPIED_FOR_MILLISECONDS = 1500;
// In characters: about what fits on a line beside the folder. cmd refuses a command of over 8,191.
const MAX_CHOICES_LENGTH = 80;

const pathOnDisk = location.protocol === "file:" ? decodeURIComponent(location.pathname) : "";
const isWindows = /^\/[A-Za-z]:/.test(pathOnDisk) || (!pathOnDisk && navigator.platform.startsWith("Win"));

// Where this page lies now, which after a download is not where it was written.
function reportFolder() {
  if (!pathOnDisk) return document.body.dataset.folder;
  const folder = pathOnDisk.slice(isWindows ? 1 : 0, pathOnDisk.lastIndexOf("/"));
  return location.host ? `//${location.host}${folder}` : folder;
}

function quoted(word) {
  if (isWindows) return quotedForWindows(word);
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

// For both cmd and PowerShell. commands.py has the same rules, with their reasons.
function quotedForWindows(word) {
  const needsQuotes = /(?:\\+[^\\]|[^\p{L}\p{N}_./:\\-])+/gu;
  if (/["`\u201c-\u201e]|\$[$({?^]/.test(word)) return `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
  if (/%.*%|!.*!|\$|\\$/.test(word)) return word.replace(needsQuotes, '"$&"');
  return needsQuotes.test(word) ? `"${word}"` : word;
}

function acceptCommand(choices) {
  const words = ["pdfcmp", "accept", reportFolder(), ...choices, ...JSON.parse(document.body.dataset.flags)];
  return words.map(quoted).join(" ");
}

function tickedCauses() {
  return causeBoxes.filter((box) => box.checked).map((box) => box.value);
}

function isCovered(testBox, causes) {
  return testBox.dataset.causes.split(" ").every((cause) => causes.includes(cause));
}

// Any choice of tests as one word. choosing.py reads it.
function tickedCode(ticked) {
  const [ids, digest] = JSON.parse(document.body.dataset.ticking);
  const bits = ticked.reduce((sum, box) => sum | (1n << BigInt(ids.indexOf(box.value))), 0n);
  return `${bits.toString(32)}-${digest}`;
}

function showCommand() {
  if (!document.getElementById("command")) return;
  const causes = tickedCauses();
  const ticked = testBoxes.filter((box) => box.checked);
  const leftOut = testBoxes.filter((box) => !box.checked && isCovered(box, causes));
  const named = ticked.every((box) => isCovered(box, causes))
    ? [...causes.flatMap((cause) => ["--cause", cause]), ...leftOut.flatMap((box) => ["--except", box.value])]
    : ticked.flatMap((box) => ["--only", box.value]);
  const choices = named.join(" ").length > MAX_CHOICES_LENGTH ? ["--ticked", tickedCode(ticked)] : named;
  const waiting = causes.length ? "No test has only these causes." : "Tick causes or tests to build the command that accepts them.";
  document.getElementById("chosen").textContent = ticked.length ? `Accept ${ticked.length} of ${testBoxes.length}:` : waiting;
  document.getElementById("command").textContent = ticked.length ? acceptCommand(choices) : "";
  document.querySelector(".command .copy").hidden = !ticked.length;
}

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  const wasCopied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
  button.textContent = wasCopied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), COPIED_FOR_MILLISECONDS);
}

document.addEventListener("change", ({ target }) => {
  if (target.matches(".choose-cause")) {
    const causes = tickedCauses();
    for (const box of testBoxes) {
      if (box.dataset.causes.split(" ").includes(target.value)) box.checked = isCovered(box, causes);
    }
  }
  showCommand();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  else if (target.matches(".skip")) {
    const bar = document.querySelector(".command");
    (bar.querySelector(".copy:not([hidden])") ?? bar).focus({ preventScroll: true });
  }
});

for (const code of document.querySelectorAll("code[data-only]")) {
  code.textContent = acceptCommand(["--only", code.dataset.only]);
}
window.addEventListener("pageshow", showCommand);
