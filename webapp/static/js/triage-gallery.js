// The "All" box of each group of look-alikes.
document.addEventListener("change", ({ target }) => {
  const group = target.closest("[data-group]");
  if (!group) return;
  const all = group.querySelector("[data-all]");
  const boxes = [...group.querySelectorAll("[name=alarms]")];
  if (target === all) for (const box of boxes) box.checked = all.checked;
  all.checked = boxes.every((box) => box.checked);
  all.indeterminate = !all.checked && boxes.some((box) => box.checked);
});
