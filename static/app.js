// @ts-check
// Every page works without this script. It adds copy buttons, "select all" and live refresh.

const refreshEvery = 5000;

/** Controls that need this script are hidden until it runs. */
function reveal() {
  for (const control of document.querySelectorAll("[data-needs-script]")) control.removeAttribute("hidden");
}

/** @param {HTMLElement} button */
async function copy(button) {
  const source = button.closest("[data-copy-scope]")?.querySelector("[data-copy-source]");
  const label = button.querySelector("span");
  if (!source || !label) return;
  // The clipboard is closed to a page on plain HTTP, unless it is on this machine.
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(source.textContent ?? "");
    label.textContent = "Copied";
  } else {
    getSelection()?.selectAllChildren(source);
    label.textContent = "Selected";
  }
  setTimeout(() => (label.textContent = "Copy"), 2000);
}

/** @param {HTMLElement} button */
function togglePause(button) {
  button.setAttribute("aria-pressed", String(button.getAttribute("aria-pressed") !== "true"));
}

/** @param {HTMLInputElement} box */
function selectAll(box) {
  for (const item of document.getElementsByName(box.dataset.selectAll ?? "")) {
    if (item instanceof HTMLInputElement) item.checked = box.checked;
  }
}

/**
 * Replacing a region would lose what someone is doing in it.
 * @param {Element} region
 */
function inUse(region) {
  const selection = getSelection();
  const selected = selection !== null && !selection.isCollapsed && region.contains(selection.anchorNode);
  return selected || region.matches(":focus-within") || region.querySelector(":popover-open, input:checked, details[open]") !== null;
}

async function refresh() {
  if (document.hidden || document.querySelector('[data-pause][aria-pressed="true"]')) return;
  for (const region of document.querySelectorAll("[data-live]")) {
    const response = await fetch(region.getAttribute("data-live") ?? "", { headers: { "X-Live-Refresh": "1" }, redirect: "manual" });
    if (!response.ok) continue;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(region.id);
    if (fresh && !inUse(region)) region.replaceWith(fresh);
  }
  reveal();
}

function keepRefreshing() {
  // A failed refresh leaves the page as it was, and the next one tries again.
  if (document.querySelector("[data-live]")) setTimeout(() => refresh().catch(() => {}).finally(keepRefreshing), refreshEvery);
}

document.addEventListener("click", ({ target }) => {
  const control = target instanceof Element ? target.closest("[data-copy], [data-pause], [data-select-all]") : null;
  if (!(control instanceof HTMLElement)) return;
  if (control instanceof HTMLInputElement) selectAll(control);
  else if ("copy" in control.dataset) void copy(control);
  else togglePause(control);
});
reveal();
keepRefreshing();
