// Ticking a group of look-alikes. Nothing starts ticked, since a group may well be of real faults.
document.addEventListener("change", ({ target }) => {
  const group = target.closest("[data-group]");
  if (!group) return;
  const all = group.querySelector("[data-all]");
  if (!all) return;
  const boxes = [...group.querySelectorAll("[name=alarms]")];
  if (target === all) for (const box of boxes) box.checked = all.checked;
  all.checked = boxes.every((box) => box.checked);
  all.indeterminate = !all.checked && boxes.some((box) => box.checked);
  for (const button of group.querySelectorAll("button")) button.disabled = boxes.filter((box) => box.checked).length < 2;
});
