const modes = [...document.querySelectorAll('input[name="mode"]')];
const outlines = document.getElementById("outlines");
const pages = [...document.querySelectorAll(".page")];
const flips = [...document.querySelectorAll(".flip")];

function applyControls() {
  document.body.dataset.mode = modes.find((mode) => mode.checked).value;
  document.body.classList.toggle("plain", !outlines.checked);
}

function flip() {
  const pressed = String(flips[0]?.getAttribute("aria-pressed") !== "true");
  flips.forEach((button) => button.setAttribute("aria-pressed", pressed));
}

function show(page) {
  page.open = true;
  page.querySelector("summary").focus({ preventScroll: true });
  page.scrollIntoView();
}

function step(by) {
  const focused = pages.indexOf(document.activeElement.closest(".page"));
  const inView = pages.findIndex((page) => page.getBoundingClientRect().bottom > 0);
  const page = pages[focused < 0 ? inView : focused + by];
  if (page) show(page);
}

function slide(viewer, percent) {
  viewer.querySelector(".slider").value = percent;
  viewer.style.setProperty("--split", `${percent}%`);
}

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  await navigator.clipboard.writeText(code.textContent);
  button.textContent = "Copied";
}

document.addEventListener("input", ({ target }) => {
  if (target.matches(".slider")) slide(target.parentElement, target.value);
  else applyControls();
});

document.addEventListener("pointermove", ({ target, buttons, clientX }) => {
  const sheets = target.closest?.(".pair .sheets");
  if (!sheets || !buttons || document.body.dataset.mode !== "slider") return;
  const { left, width } = sheets.getBoundingClientRect();
  slide(sheets.parentElement, (100 * (clientX - left)) / width);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest(".strip a");
  if (link) {
    event.preventDefault();
    show(document.getElementById(link.hash.slice(1)));
  } else if (event.target.matches(".flip")) flip();
  else if (event.target.matches(".copy")) copy(event.target);
});

const shortcuts = {
  n: () => step(1),
  p: () => step(-1),
  1: () => modes[0].click(),
  2: () => modes[1].click(),
  3: () => modes[2].click(),
  f: () => (modes[2].click(), flip()),
  o: () => outlines.click(),
};

document.addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (!ctrlKey && !metaKey && !altKey) shortcuts[key]?.();
});

// A browser restores the controls on reload.
window.addEventListener("pageshow", applyControls);
