// The timeline reads well without this script. It adds following one message, and opening a linked step.

const steps = document.querySelectorAll("details");
const buttons = document.querySelectorAll("button");

/** @param {string | undefined} message The message to follow; without one, every step shows. */
function follow(message) {
  for (const button of buttons) {
    button.ariaPressed = String(button.dataset.follow === message);
  }
  for (const step of steps) {
    const concerned = message === undefined || step.dataset.messages?.split(" ").includes(message);
    step.classList.toggle("dimmed", !concerned);
  }
}

function openLinkedStep() {
  const step = document.querySelector("details:target") ?? document.querySelector("details.broken");
  step?.setAttribute("open", "");
}

for (const button of buttons) {
  button.addEventListener("click", () => follow(button.ariaPressed === "true" ? undefined : button.dataset.follow));
}
window.addEventListener("hashchange", openLinkedStep);
openLinkedStep();
