"""`topicgrove open`."""

from typing import Annotated

from topicgrove import progress
from topicgrove.cli.files import check_model_file
from topicgrove.cli.options import argument, option, output_option


def open(
    source: Annotated[str, argument("FOLDER|MODEL", "Photos, a table, or a .grove file.")],
    output: Annotated[
        str | None, output_option("MODEL", "Where to keep the model, if not in your data folder.")
    ] = None,
    features: Annotated[
        str | None, option("LIST", "How the first fit describes pictures.", usual="siglip2")
    ] = None,
    port: Annotated[
        int | None, option("N", "The port on this machine.", usual="7437, or a free one")
    ] = None,
    no_browser: Annotated[bool, option(None, "Only print the address.", "--no-browser")] = False,
) -> None:
    """Browse, search and correct a whole library in the browser. It is fitted or synced first."""
    check_model_file(output)
    with progress.shown():
        from topicgrove.app.launch import open_app

        open_app(source, output, features=features, port=port, browser=not no_browser)
