// Opens the page of a bilingual model.

start({
  sought: "both languages",
  absent: "The page holds the commonest words, and a sample of the pairs.",
  notices: [data.shortened && "To keep this page small, long lists are cut and long pairs left out."],
});
