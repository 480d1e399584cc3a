// The API key: asked for when the service wants one, and kept for this tab alone.

const ITEM = "cliquefit-key";
const dialog = document.querySelector("#key-dialog");
const form = dialog.querySelector("form");
const forget = document.querySelector("#forget-key");
let entered;

export const currentKey = () => sessionStorage.getItem(ITEM);

/** Resolves once a key is entered. Requests that are refused together share one dialog. */
export function askForKey() {
  if (!entered) {
    entered = Promise.withResolvers();
    form.querySelector(".error").hidden = !currentKey();
    dialog.showModal();
  }
  return entered.promise;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem(ITEM, form.elements.key.value.trim());
  forget.hidden = false;
  form.reset();
  entered.resolve();
  entered = null;
  dialog.close();
});

// Nothing works without a key, so Escape does not dismiss the question.
dialog.addEventListener("close", () => entered && dialog.showModal());

forget.hidden = !currentKey();
forget.addEventListener("click", () => {
  sessionStorage.removeItem(ITEM);
  location.reload();
});
