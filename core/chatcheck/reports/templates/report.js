(() => {
  // pytest-html has no hook for the head. Without an icon, a browser asks the server for one.
  document.documentElement.lang = "{{ language_tag() }}";
  document.head.insertAdjacentHTML(
    "beforeend",
    '<link rel="icon" href="data:,"><meta name="viewport" content="width=device-width">',
  );

  const form = document.getElementById("filter");

  function filter() {
    const words = form.elements.words.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const entry of document.querySelectorAll("[data-searchable], .results-table-row")) {
      const tags = (entry.querySelector(".col-verdict") ?? entry).dataset;
      const isChosen = (name) => !tags[name] || ["", tags[name]].includes(form.elements[name].value);
      const text = words.length ? entry.textContent.toLowerCase() : "";
      const isFound = words.every((word) => text.includes(word));
      entry.hidden = !(isFound && isChosen("outcome") && isChosen("layer"));
    }
  }

  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  // pytest-html replaces its table at every click.
  new MutationObserver(filter).observe(document.body, { childList: true });

  document.addEventListener("click", ({ target }) => {
    if (target.matches(".copy")) {
      // navigator.clipboard is missing on plain HTTP, where CI servers often keep reports.
      getSelection().selectAllChildren(target.parentElement.nextElementSibling);
      target.textContent = target.dataset[document.execCommand("copy") ? "copied" : "selected"];
    } else if (target.matches('a[href^="#finding-"]')) {
      form.reset();
      filter();
      document.querySelector(target.hash).open = true;
    }
  });
})();
