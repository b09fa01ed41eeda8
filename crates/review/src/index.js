// A report cannot know its neighbours, which change with every solve. So it links to this page, which does.
const asked = new URLSearchParams(location.hash.slice(1));
const reports = [...document.querySelectorAll("a[data-take]")];
const from = reports.findIndex((link) => link.dataset.take === (asked.get("after") ?? asked.get("before")));
const wanted = from < 0 ? undefined : reports[from + (asked.has("after") ? 1 : -1)];
if (wanted) location.replace(wanted.href);
