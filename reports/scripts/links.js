// A click anywhere on a table row follows its link.
document.addEventListener("click", (event) => {
  const row = event.target.closest("tr[data-href]");
  if (row && !event.target.closest("a") && getSelection().isCollapsed) location.href = row.dataset.href;
});
