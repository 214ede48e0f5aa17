// The cures stand under Origin's tree, and so may lie below the fold when they come.

let revealed;

export function revealCures() {
  const news = document.querySelector(".cures :is([data-cure], [data-search-over])");
  const target = news ?? document.querySelector(".cures .searching");
  const state = target && (news?.textContent ?? "searching");
  if (state !== revealed) target?.scrollIntoView({ block: "nearest" });
  revealed = state;
}
