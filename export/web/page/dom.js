/**
 * Sets the text of `element` without replacing its text node. Removing any node from the document
 * makes Chromium end the current undo step, so that Ctrl+Z would undo one letter at a time.
 */
export function setText(element, text) {
  (element.firstChild ?? element.appendChild(new Text())).data = text;
}
