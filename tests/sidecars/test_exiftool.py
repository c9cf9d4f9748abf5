import pytest

import topicgrove as tg

pytestmark = pytest.mark.filterwarnings("ignore:Lightroom")


def test_a_new_sidecar_hides_nothing_and_exiftool_reads_it(library, exiftool):
    own = ["-XMP:Subject=Rex", "-HierarchicalSubject=Pets|Rex", "-IPTC:Keywords=Old"]
    own += ["-XPKeywords=Win", "-XMP:Rating=4", "-XMP:Title=At home"]
    exiftool("-overwrite_original", *own, library.add("a.jpg") / "a.jpg")
    before, tags = library.files(), library.tags()
    library.write({"a.jpg": ["paris", "old", "猫"]})
    (found,) = exiftool("-j", "-XMP:all", "-Warning", library / "a.jpg.xmp")
    assert found["Subject"] == ["Pets", "Rex", "Old", "Win", "Places", "France", "Paris", "猫"]
    assert found["HierarchicalSubject"] == ["Pets|Rex", "Old", "Win", "Places|France|Paris", "猫"]
    assert (found["Rating"], found["Title"], found.get("Warning")) == (4, "At home", None)
    assert library.tags() == tags
    library.undo()
    assert library.files() == before


def test_the_marks_outlive_an_edit_by_exiftool(library, exiftool):
    library.add("a.jpg").write({"a.jpg": ["paris"]})
    exiftool("-overwrite_original", "-Subject+=Mine", library / "a.jpg.xmp")
    assert library.tags() == {"a.jpg": {"mine"}}
    library.undo()
    (found,) = exiftool("-j", "-XMP:all", "--XMPToolkit", library / "a.jpg.xmp")
    assert found == {"SourceFile": str(library / "a.jpg.xmp"), "Subject": "Mine"}


def test_exiftool_applies_and_undoes_our_file(library, exiftool, tmp_path):
    names = ["-a.jpg", "#b é.png", "c\nd.jpg", "e $x @y %f*.jpg"]
    words = ["-all=", "#1", "猫 $a @b", "a\\n, b", "=1+1", "a&amp;b"]
    library.add(*names)
    exiftool("-overwrite_original", "-IPTC:Keywords=Old", library / names[0])
    before, tags, file = library.files(), library.tags(), tmp_path / "tags.args"
    asked = {name: ["paris", *words] for name in names}
    library.write(asked, exiftool=file, sidecars=False)
    assert library.files() == before

    exiftool("-@", file, "-@", file, "-common_args", "-overwrite_original")  # Twice is as once.
    read = exiftool("-j", "-q", "-XMP:all", *(library / name for name in names))
    for found, own in zip(read, (["Old"], [], [], []), strict=True):
        assert found["Subject"] == [*own, "Places", "France", "Paris", *words]
        assert found["HierarchicalSubject"] == [*own, "Places|France|Paris", *words]
    assert library.tags() == tags
    assert library.write(asked, exiftool=file, sidecars=False) == []

    with pytest.warns(tg.TopicgroveWarning, match="again with --exiftool"):
        library.undo()
    library.undo(exiftool=file)
    exiftool("-@", file, "-common_args", "-overwrite_original")
    assert library.tags() == tags
    assert not any(b"Paris" in data for data in library.files().values())


def test_the_file_replaces_only_one_of_its_kind(library):
    before = library.add("a.jpg").files()
    with pytest.raises(tg.InputError, match="no file that --exiftool wrote"):
        library.write({"a.jpg": ["sky"]}, exiftool=library / "a.jpg")
    assert library.files() == before
