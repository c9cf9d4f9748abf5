"""Videos, their subtitles, and the shots that they are cut into."""
