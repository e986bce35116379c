// Filter and sort the table of tasks.
"use strict";

const form = document.getElementById("filters");
const table = document.getElementById("tasks");
const rows = [...table.tBodies[0].rows];
const headings = [...table.tHead.rows[0].cells];
const menus = [...form.querySelectorAll("select")];
const columnName = (heading) => heading.textContent.trim().toLowerCase();
// A column's name, after a minus if the order is descending.
let sort = asked.get("sort") ?? "";

/** The words that name a property of a task, and so are not looked for in its text. */
const properties = new Map([
  ...["0.00", "1.00", ...rows.map((row) => row.dataset.score)].map((score) => [score, "score"]),
  ...menus.flatMap((menu) => [...menu.options].map(({ value }) => [value.toLowerCase(), menu.name])),
]);

/** A task must have one of the values given for each property, and all of the phrases. */
function readQuery() {
  const [wanted, phrases] = [new Map(), []];
  for (const [, quoted, word] of form.q.value.toLowerCase().matchAll(/["“”]([^"“”]*)["“”]?|([^\s,"“”]+)/g)) {
    const value = /^(0(\.\d{0,2})?|1(\.0{0,2})?)$/.test(word) ? Number(word).toFixed(2) : word;
    const property = value && properties.get(value);
    if (property) wanted.set(property, [...(wanted.get(property) ?? []), value]);
    else phrases.push(word ?? quoted);
  }
  const chosen = menus.filter((menu) => menu.value).map((menu) => [menu.name, [menu.value.toLowerCase()]]);
  return { wanted: [...chosen, ...wanted], phrases };
}

function filter() {
  const { wanted, phrases } = readQuery();
  for (const row of rows) {
    const text = [...row.querySelectorAll("td:not(.figure)")]
      .map((cell) => cell.textContent)
      .join(" ")
      .toLowerCase()
      .replaceAll(/\s+/g, " ");
    const matches = wanted.every(([property, values]) => values.includes(row.dataset[property].toLowerCase()));
    row.hidden = !(matches && phrases.every((phrase) => text.includes(phrase)));
  }
  const terms = [
    ...wanted.map(([property, values]) => `${property} ${values.join(" or ")}`),
    ...phrases.map((phrase) => `“${phrase}”`),
  ];
  const count = `${rows.filter((row) => !row.hidden).length} of ${rows.length} tasks`;
  form.count.value = terms.length ? `${count}: ${terms.join(", ")}` : count;
}

function order() {
  const column = headings.findIndex((heading) => columnName(heading) === sort.replace(/^-/, ""));
  if (column < 0) return;
  const sign = sort.startsWith("-") ? -1 : 1;
  const compare = (a, b) =>
    "key" in a.dataset
      ? a.dataset.key - b.dataset.key
      : a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
  for (const heading of headings) heading.ariaSort = null;
  headings[column].ariaSort = sign > 0 ? "ascending" : "descending";
  table.tBodies[0].append(...rows.toSorted((a, b) => sign * compare(a.cells[column], b.cells[column])));
}

const view = () => ({ ...Object.fromEntries(new FormData(form)), sort });

function rememberView() {
  remember(view());
  linkTasks();
}

/** A task's page is told the filter and the order, so that it can lead back to them. */
function linkTasks() {
  const list = String(queryOf(view()));
  for (const link of table.tBodies[0].querySelectorAll("a")) link.search = queryOf({ list });
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  filter();
  rememberView();
});
for (const heading of headings) {
  heading.addEventListener("click", () => {
    sort = sort === columnName(heading) ? `-${sort}` : columnName(heading);
    order();
    rememberView();
  });
}

for (const menu of menus) {
  const value = asked.get(menu.name) ?? "";
  // A link from another run may name a domain that this one lacks. It then matches no task.
  if (![...menu.options].some((option) => option.value === value)) menu.add(new Option(`${value} (0)`, value));
  menu.value = value;
}
form.q.value = asked.get("q") ?? "";
filter();
order();
linkTasks();

// A task's Next and Previous lead here, since only this page knows which tasks the filter leaves.
addEventListener("load", () => {
  const origin = asked.get("after") ?? asked.get("before");
  if (!origin) return;
  const links = [...table.tBodies[0].querySelectorAll("a")];
  if (asked.has("before")) links.reverse();
  const from = links.findIndex((link) => link.pathname.endsWith(`/${origin}`));
  const next = links.slice(from + 1).find((link) => !link.closest("tr").hidden);
  if (next) location.replace(next.href);
  else rememberView();
});
