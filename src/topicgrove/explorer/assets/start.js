// Opens the page of a collection's topics.

function notices() {
  const { files, missing } = data.pictures;
  const code = (text) => h("code", null, text);
  return [
    isSample && [
      h("b", null, `This page shows a sample of ${number(items.length)} of the `
        + `${count(root.size, "item")}.`),
      " Sizes, words and labels describe them all; lists, search and export cover the sample. ",
      code("topicgrove items"), " lists every item.",
    ],
    missing > 0 && (missing === files
      ? [
        h("b", null, "The model has moved away from its pictures."), " ",
        code("topicgrove report MODEL --root DIR"), " finds them in the folder DIR.",
      ]
      : `${number(missing)} of ${count(files, "picture")} could not be read.`),
    data.shortened && "Long ids, paths or labels are cut short here and in exports.",
  ];
}

document.body.classList.toggle("cutouts", data.pictures.cutouts);
document.body.classList.toggle("list", isList);
start({
  sought: "topics and items",
  absent: isSample ? "It may be outside this page's sample." : "It may be another model's.",
  notices: notices(),
});
