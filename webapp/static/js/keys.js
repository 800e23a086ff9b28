// The key of a single-key shortcut, or null while the user types, holds a modifier or answers a dialog.
export function shortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return null;
  if (event.target.closest("input:not([type=range], [type=checkbox]), textarea, select, dialog")) return null;
  // A layout such as AZERTY has its digits behind Shift.
  const digit = /^Digit(\d)$/.exec(event.code)?.[1];
  return digit && !event.shiftKey && !"-+=".includes(event.key) ? digit : event.key.toLowerCase();
}
