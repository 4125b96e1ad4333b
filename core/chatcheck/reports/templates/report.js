(() => {
  const form = document.getElementById("filter");
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const ROWS = ".results-table-row:has(.col-verdict)";

  // pytest-html has no hook for the head. Without an icon, a browser asks the server for one.
  document.documentElement.lang = "{{ language_tag() }}";
  document.head.insertAdjacentHTML(
    "beforeend",
    '<link rel="icon" href="data:,"><meta name="viewport" content="width=device-width">',
  );

  function filter() {
    const isOn = [...form.elements].some((field) => field.name && field.value);
    const words = form.elements.words.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const entry of all(`[data-searchable], ${ROWS}`)) {
      const tags = (entry.querySelector(".col-verdict") ?? entry).dataset;
      const isChosen = (name) => ["", tags[name]].includes(form.elements[name].value);
      const text = words.length ? entry.textContent.toLowerCase() : "";
      const isFound = words.every((word) => text.includes(word));
      entry.hidden = !(isFound && isChosen("outcome") && isChosen("layer"));
    }
    for (const fold of isOn ? all(".effects") : []) fold.open = true;
    for (const link of all("nav a")) {
      const section = document.querySelector(link.hash);
      const entries = link.hash === "#checks" ? all(ROWS) : all("[data-searchable]", section);
      const shown = entries.filter((entry) => !entry.hidden).length;
      const count = isOn && entries.length ? ` ${shown}/${entries.length}` : "";
      link.querySelector("b").textContent = count;
    }
  }

  // The address holds the filter, so that Back, a reload and a shared link all restore it.
  function address() {
    const url = new URL(location);
    for (const [name, value] of new FormData(form)) {
      if (value) url.searchParams.set(name, value);
      else url.searchParams.delete(name);
    }
    return url;
  }

  function restore() {
    const state = new URLSearchParams(location.search);
    for (const field of form.elements) field.value = state.get(field.name) ?? "";
    filter();
  }

  form.addEventListener("input", () => {
    filter();
    history.replaceState(history.state, "", address());
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("popstate", restore);

  function reveal(hash) {
    let fold = document.getElementById(hash.slice(1))?.closest("details");
    for (; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }

  document.addEventListener("click", ({ target }) => {
    const link = target.closest('a[href^="#"]');
    if (target.matches(".copy")) {
      // navigator.clipboard is missing on plain HTTP, where CI servers often keep reports.
      getSelection().selectAllChildren(target.parentElement.nextElementSibling);
      target.textContent = target.dataset[document.execCommand("copy") ? "copied" : "selected"];
    } else if (link) {
      if (document.querySelector(link.hash)?.closest("[hidden]")) {
        form.reset();
        filter();
        history.pushState(null, "", Object.assign(address(), { hash: link.hash }));
      }
      reveal(link.hash);
    }
  });

  // pytest-html's table knows only the mouse, and is replaced at every click.
  const CONTROLS = "#results-table .sortable, .collapsible, #environment-header";
  let lastUsed = null;

  function adopt() {
    for (const control of all(CONTROLS)) control.tabIndex = 0;
    for (const row of all(".collapsible")) {
      row.ariaExpanded = !row.nextElementSibling.classList.contains("hidden");
    }
    if (lastUsed) (lastUsed.isConnected ? lastUsed : rowLike(lastUsed)).focus();
    lastUsed = null;
    filter();
  }

  const rowLike = (row) => document.querySelector(`.collapsible[data-id="${row.dataset.id}"]`);

  document.addEventListener("keydown", (event) => {
    if (["Enter", " "].includes(event.key) && event.target.matches(CONTROLS)) {
      event.preventDefault();
      lastUsed = event.target.closest("table") && event.target;
      (event.target.querySelector("td") ?? event.target).click();
    }
  });

  addEventListener("DOMContentLoaded", () => {
    const environment = all("#environment-header, #environment");
    environment[0].querySelector("h2").textContent = form.dataset.environment;
    document.body.append(...environment);
    new MutationObserver(adopt).observe(document.body, { childList: true });
    restore();
    adopt();
    reveal(location.hash);
  });

  // For browsers whose style sheets can't open a fold.
  let closed = [];
  addEventListener("beforeprint", () => {
    closed = all("details:not([open], .unprinted)");
    for (const fold of closed) fold.open = true;
  });
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)));
})();
