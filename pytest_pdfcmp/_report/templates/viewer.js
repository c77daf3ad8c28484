const modes = [...document.querySelectorAll('input[name="mode"]')];
const outlines = document.getElementById("outlines");
const pages = [...document.querySelectorAll(".page")];
const flips = [...document.querySelectorAll(".flip")];
// In pixels to the point: enough for the smallest print.
const READABLE_SCALE = 2;

function applyControls() {
  document.body.dataset.mode = modes.find((mode) => mode.checked).value;
  document.body.classList.toggle("plain", !outlines.checked);
}

// The views differ in height, so whatever is in the middle of the window is put back there.
function keepingThePlace(change) {
  const middle = innerHeight / 2;
  const parts = ".cause, .failure:not([open]), .failure[open] > .page:not([open]), .failure[open] > .page[open] .sheets";
  const part = [...document.querySelectorAll(parts)].find((part) => part.getBoundingClientRect().bottom > middle);
  if (!part || !scrollY) return change();
  const before = part.getBoundingClientRect();
  const share = Math.max(0, (middle - before.top) / before.height);
  change();
  const after = part.getBoundingClientRect();
  scrollBy(0, after.top + share * after.height - (before.top + share * before.height));
}

function flip() {
  const showsExpected = document.body.classList.toggle("flipped");
  for (const button of flips) {
    button.setAttribute("aria-pressed", showsExpected);
    button.textContent = showsExpected ? "Show actual" : "Show expected";
  }
}

function show(element) {
  for (let node = element; node; node = node.parentElement) if (node.matches("details")) node.open = true;
  element.querySelector("summary")?.focus({ preventScroll: true });
  element.scrollIntoView();
}

function showLinked() {
  const element = document.getElementById(location.hash.slice(1));
  if (element) show(element);
}

// A page in a closed section stands where that section does.
function placeOf(page) {
  return (page.closest(".failure:not([open])") ?? page).getBoundingClientRect();
}

function step(by) {
  const focused = document.activeElement.closest(".page");
  const place = focused && placeOf(focused);
  const top = document.querySelector(".bar").offsetHeight;
  let index = pages.findIndex((page) => placeOf(page).top >= top);
  if (place && place.bottom > top && place.top < innerHeight) index = pages.indexOf(focused) + by;
  else if (by < 0) index = (index < 0 ? pages.length : index) - 1;
  if (pages[index]) show(pages[index]);
}

function slide(viewer, percent) {
  viewer.querySelector(".slider").value = percent;
  viewer.style.setProperty("--split", `${Math.min(100, Math.max(0, percent))}%`);
}

// Each call doubles the size until small print reads, and the next one goes back.
function enlarge(viewer, across = 0.5, down = 0) {
  const sheet = viewer.querySelector(".frame svg");
  const isReadable = () => sheet.clientWidth >= READABLE_SCALE * sheet.viewBox.baseVal.width;
  const present = Number(viewer.style.getPropertyValue("--zoom") || 1);
  const zoom = present > 1 && isReadable() ? 1 : 2 * present;
  viewer.style.setProperty("--zoom", zoom);
  viewer.classList.toggle("enlarged", zoom > 1);
  viewer.querySelector(".enlarge").textContent = zoom > 1 && isReadable() ? "Fit" : "Enlarge";
  for (const frame of viewer.querySelectorAll(".frame")) {
    frame.scrollTo(across * frame.scrollWidth - frame.clientWidth / 2, down * frame.scrollHeight - frame.clientHeight / 2);
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.matches(".slider")) slide(target.closest(".viewer"), target.value);
  else if (target.closest(".bar")) keepingThePlace(applyControls);
});

document.addEventListener("pointermove", ({ target, buttons, clientX }) => {
  const sheets = target.closest?.(".pair:not(.enlarged) .sheets");
  if (!sheets || !buttons || document.body.dataset.mode !== "slider") return;
  const { left, width } = sheets.getBoundingClientRect();
  slide(sheets.parentElement, (100 * (clientX - left)) / width);
});

document.addEventListener("click", ({ target, clientX, clientY }) => {
  const sheet = target.closest(".frame svg");
  const link = target.closest('a[href^="#"]');
  if (target.matches(".flip")) flip();
  else if (target.matches(".enlarge")) enlarge(target.closest(".viewer"));
  else if (link?.hash === location.hash) showLinked();
  else if (sheet && !(document.body.dataset.mode === "slider" && sheet.closest(".pair"))) {
    const { left, top, width, height } = sheet.getBoundingClientRect();
    enlarge(sheet.closest(".viewer"), (clientX - left) / width, (clientY - top) / height);
  }
});

// The two enlarged pages of a pair move together.
document.addEventListener(
  "scroll",
  ({ target }) => {
    if (!target.matches?.(".frame")) return;
    for (const frame of target.closest(".sheets").querySelectorAll(".frame")) {
      if (frame !== target) frame.scrollTo(target.scrollLeft, target.scrollTop);
    }
  },
  true,
);

const shortcuts = {
  n: () => step(1),
  p: () => step(-1),
  1: () => modes[0].click(),
  2: () => modes[1].click(),
  3: () => modes[2].click(),
  f: () => (modes[2].click(), flip()),
  o: () => outlines.click(),
  a: () => document.querySelector(".skip")?.click(),
};

document.addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (!ctrlKey && !metaKey && !altKey) shortcuts[key]?.();
});

// Pictures that lie beside the page are loaded as they come near the window.
const loader = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      const image = document.getElementById(target.dataset.picture);
      if (!image.hasAttribute("href")) image.setAttribute("href", image.dataset.path);
      loader.unobserve(target);
    }
  },
  { rootMargin: "1500px" },
);

function sayMissing({ target: image }) {
  for (const sheet of document.querySelectorAll(`svg[data-picture="${image.id}"]`)) {
    const textContent = `The picture ${image.dataset.path} is missing. Copy the whole report folder to see it.`;
    sheet.before(Object.assign(document.createElement("p"), { className: "missing", textContent }));
  }
}

for (const image of document.querySelectorAll("image[data-path]")) image.addEventListener("error", sayMissing);
if (document.querySelector("image[data-path]")) {
  document.querySelectorAll("svg[data-picture]").forEach((sheet) => loader.observe(sheet));
}

window.addEventListener("hashchange", showLinked);
// A browser restores the controls on reload.
window.addEventListener("pageshow", () => (applyControls(), showLinked()));
