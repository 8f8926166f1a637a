/// <reference lib="dom" />
// Every page works without this. It adds the Copy buttons' action, and a key for the search box.

/**
 * Copies the command beside a button or, where the browser refuses, selects it.
 * @param {HTMLButtonElement} button
 */
async function copy(button) {
  const command = button.previousElementSibling;
  if (!command) return;
  try {
    await navigator.clipboard.writeText(command.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(command);
    button.textContent = "Selected";
  }
  button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
}

document.addEventListener("click", (event) => {
  if (event.target instanceof HTMLButtonElement) void copy(event.target);
});

document.addEventListener("keydown", (event) => {
  const box = document.querySelector("input");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target === box) return;
  event.preventDefault();
  box?.focus();
  box?.select();
});
